import { fileURLToPath } from "node:url";

// Both `src/process` and the bundle in `dist/app` lie two levels below the package's folder.
function pathInPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const PACKAGE_FOLDER: string = pathInPackage("");
export const OWN_NODE_MODULE: string = pathInPackage("bin/own-node.js");
export const BRIDGE_EXECUTABLE: string = pathInPackage("bin/codex-bridge");

type EntryPoint =
  "agent" | "program" | "reaper" | "windows-guard" | "indexer" | "reading-worker" | "keeper" | "cached-start";

/** The path of one of the package's bundles, each of which is loaded by itself or runs as a process of its own. */
export function entryPointPath(name: EntryPoint): string {
  return pathInPackage(`dist/app/${name}.cjs`);
}
