import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

test("acpx, set up as the bridge says, lists a legacy conversation and continues it with its context", async ({
  world,
}) => {
  const { id } = await world.record("0.114", ["The vault code is PELICAN."]);
  mkdirSync(join(world.home, ".acpx"));
  writeFileSync(join(world.home, ".acpx", "config.json"), (await world.cli(["setup", "acpx"])).stdout);
  const acpx = async (...args) => {
    const options = { env: world.env, extendEnv: false, cwd: world.workspace, stdin: "ignore" };
    return (
      await execa(
        process.execPath,
        [inProject("node_modules/acpx/dist/cli.js"), "--ttl", "1", "--approve-all", "codex-bridge", ...args],
        options,
      )
    ).stdout;
  };
  expect(await acpx("sessions", "list")).toContain(id);
  await acpx("sessions", "new", "--name", "old", "--resume-session", id);
  try {
    expect(await acpx("prompt", "-s", "old", "What was it?")).toContain(answerTo("What was it?"));
  } finally {
    // A prompt leaves a process of acpx's in the background, which would outlive the home.
    await acpx("sessions", "close", "old");
  }
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");
});
