import { fileURLToPath } from "node:url";

// Both `src/rpc` and the bundle in `dist/app` lie two levels below the package's folder.
function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const BRIDGE_EXECUTABLE: string = inPackage("bin/codex-bridge");

/** A program of this package that runs as a process of its own. */
export function entryPoint(name: "reaper" | "indexer" | "cached-start"): string {
  return inPackage(`dist/app/${name}.js`);
}
