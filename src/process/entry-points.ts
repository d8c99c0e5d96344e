import { fileURLToPath } from "node:url";

// Both `src/process` and the bundle in `dist/app` lie two levels below the package's folder.
function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const BRIDGE_EXECUTABLE: string = inPackage("bin/codex-bridge");

const FILES = {
  agent: "agent.js",
  program: "program.js",
  reaper: "reaper.js",
  indexer: "indexer.js",
  "cached-start": "cached-start.cjs",
};

/** A part of this package that is loaded by itself, or runs as a process of its own. */
export function entryPoint(name: keyof typeof FILES): string {
  return inPackage(`dist/app/${FILES[name]}`);
}
