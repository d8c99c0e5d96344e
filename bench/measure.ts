import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { BRIDGE } from "../test/support/agent-process.ts";
import { World } from "../test/support/world.ts";

const REPORT_PEAK = fileURLToPath(new URL("report-peak.cjs", import.meta.url));

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export function median(values) {
  return percentile(values, 0.5);
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the contenders in turn, round after round, so that noise hits all alike. The first round only warms up. */
export async function sideBySide(rounds, contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of contenders.entries()) samples[index].push(await measure());
  }
  return samples.map((each) => median(each.slice(1)));
}

export async function inWorld(work, options) {
  const world = await World.create(options);
  try {
    return await work(world);
  } finally {
    await world.dispose();
  }
}

/** Runs a subcommand, and returns its time, peak memory and output. */
export async function runCommand(world, args) {
  const start = performance.now();
  const child = spawn(process.execPath, ["--require", REPORT_PEAK, BRIDGE, ...args], {
    env: world.env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  const ms = performance.now() - start;
  if (code !== 0) throw new Error(`codex-bridge ${args.join(" ")} failed: ${stderr}`);
  const peakMib = Math.max(...[...stderr.matchAll(/peak (\d+)/g)].map(([, kib]) => kib / 1024));
  return { ms, peakMib, stdout, result: args.includes("--json") ? JSON.parse(stdout) : undefined };
}

function milliseconds(value) {
  return `${value.toFixed(value < 20 ? 2 : 0)} ms`;
}

export function limitRow(work, value, limit, unit, baseline = "") {
  const figure = `${Number(value.toFixed(value < 20 ? 2 : 0))}${unit}`;
  return { work, baseline, bridge: "", figure, target: `${limit}${unit}`, isMet: value <= limit };
}

export function ratioRow(work, bridge, baseline, limit) {
  return { ...limitRow(work, bridge / baseline, limit, "x", milliseconds(baseline)), bridge: milliseconds(bridge) };
}

export function extraRow(work, bridge, baseline, limit) {
  return {
    ...limitRow(work, bridge - baseline, limit, " ms more", milliseconds(baseline)),
    bridge: milliseconds(bridge),
  };
}
