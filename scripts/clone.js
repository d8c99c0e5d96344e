// Brings a clone to the point at which it can run. This and the files that it imports need nothing but Node 20.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installMissingDependencies } from "./dependencies.js";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const BUILD_STAMP = join(ROOT, "dist", "built-from");
const BUILD_FOLDERS = ["src", "browser", "scripts"];
const BUILD_FILES = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.protocol.json"];

function listFiles(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? listFiles(path) : path;
  });
}

function hashBuildInputs() {
  const inFolders = BUILD_FOLDERS.flatMap((folder) => listFiles(join(ROOT, folder)));
  const hash = createHash("sha256");
  for (const path of [...inFolders.sort(), ...BUILD_FILES.map((file) => join(ROOT, file))])
    hash.update(readFileSync(path));
  return hash.digest("hex");
}

export function install() {
  installMissingDependencies(ROOT, "codex-bridge's libraries and its two versions of Codex");
}

export function installOldCodexVersions() {
  installMissingDependencies(join(ROOT, "test", "old-codex"), "the old versions of Codex that the tests run");
}

export function build() {
  const inputs = hashBuildInputs();
  const runScript = (...args) => execFileSync(process.execPath, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  runScript("scripts/bundle.js");
  runScript("node_modules/typescript/bin/tsc", "--project", "tsconfig.protocol.json");
  writeFileSync(BUILD_STAMP, inputs);
}

/** An editor may be running this clone's build, so an unchanged one is left alone. */
export function buildIfChanged() {
  const isUpToDate = existsSync(BUILD_STAMP) && readFileSync(BUILD_STAMP, "utf8") === hashBuildInputs();
  if (!isUpToDate) build();
}
