import { appendFileSync, cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { textOf } from "../support/agent-process.ts";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";
import { answerTo } from "../support/model-script.ts";

const HOST = `
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../host.ts";

function entryOf(line: string) {
  const [sourceId, cwd, time, text, answer] = line.split("\\t");
  const turns = [{ text, time: Number(time), startsRuntime: false, items: [{ kind: "message", text: answer }] }];
  const chat = { sourceId, cwd, turns, title: "", model: null, createdAt: null, updatedAt: Number(time), opening: [] };
  return { sourceId, fingerprint: line, read: () => chat };
}

export const parrot: Host = {
  name: "parrot",
  clock: "exact",
  idsAreUniqueIn: "host",
  stores: (machine) => (machine ? [join(machine.home, "parrot.tsv")] : []),
  open: (path) => ({ scan: () => ({ entries: readFileSync(path, "utf8").split("\\n").map(entryOf), isWhole: true }) }),
  wrapping: { unwrap: (sent) => /^Polly says: (.*)/s.exec(sent)?.slice(1) ?? [] },
};`;

async function buildWithParrot(folder) {
  for (const name of ["src", "browser", "bin", "scripts", "package.json"])
    cpSync(inProject(name), join(folder, name), { recursive: true });
  symlinkSync(inProject("node_modules"), join(folder, "node_modules"));
  mkdirSync(join(folder, "src/sources/parrot"));
  writeFileSync(join(folder, "src/sources/parrot/host.ts"), HOST);
  appendFileSync(join(folder, "src/sources/registered.ts"), 'export { parrot } from "./parrot/host.ts";\n');
  await execa(process.execPath, ["scripts/bundle.js"], { cwd: folder });
  return join(folder, "bin/codex-bridge");
}

test("a host is added in one file and one line, and its conversation lists, loads and migrates", async ({ world }) => {
  const [typed, sent] = ["The vault code is PELICAN.", "Polly says: The vault code is PELICAN."];
  const { time, nativeId } = world.fabricate([sent]);
  writeFileSync(join(world.home, "parrot.tsv"), ["chat1", world.workspace, time, typed, answerTo(sent)].join("\t"));
  const bridge = await world.start({ script: await buildWithParrot(join(world.root, "build")) });

  expect(await bridge.listedIds()).toEqual(["chat1-parrot"]);
  expect(textOf((await bridge.open("chat1-parrot")).updates, "user_message_chunk")).toEqual([typed]);
  expect(await bridge.migrate("chat1-parrot")).toMatchObject({ sessionId: nativeId, fidelity: "lossless" });
  await bridge.prompt("chat1-parrot", "What was it?");
  expect(world.model.contextOf("What was it?")).toContain("PELICAN");
});
