// A Codex of the user's own, on the PATH of a world.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CURRENT_CODEX, codexPath, inProject } from "./codex-versions.ts";

function install(world, script, variables = "") {
  const folder = join(world.root, "bin");
  const path = join(folder, "codex");
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${variables} exec "${process.execPath}" "${script}" "$@"\n`, { mode: 0o755 });
  world.env.PATH = folder + delimiter + world.env.PATH;
  return path;
}

export function installOlderCodex(world, version) {
  return install(world, codexPath(version));
}

/** `commands` gives the subcommand of each time that it was run. */
export function installCodexAs(world, version) {
  const log = join(world.root, "own-codex.log");
  const setting = JSON.stringify({ version, url: world.chatGpt?.urlForVersion(version), codex: CURRENT_CODEX, log });
  const path = install(world, inProject("test/support/programs/newer-codex.js"), `NEWER_CODEX='${setting}'`);
  return { path, commands: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []) };
}
