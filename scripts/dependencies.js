import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunningOnRecentNode } from "../bin/node-version.js";
import { installWithNpm } from "../bin/npm.js";
import { findOrFetchNode } from "../bin/own-node.js";

export function findRecentNode() {
  return isRunningOnRecentNode() ? process.execPath : findOrFetchNode();
}

function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}

/** npm passes over an optional package that fails to download, and Codex's program for this platform is one. */
function isNeededHere(path, { optional }) {
  return path !== "" && (!optional || path.endsWith(`-${process.platform}-${process.arch}`));
}

function findMissingPackage(folder) {
  // npm writes this file last, so an install that broke off has none.
  if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) return "node_modules";
  const isInstalled = (path, { version }) => {
    const manifest = join(folder, path, "package.json");
    return existsSync(manifest) && readJson(manifest).version === version;
  };
  const locked = Object.entries(readJson(join(folder, "package-lock.json")).packages);
  return locked.find(([path, entry]) => isNeededHere(path, entry) && !isInstalled(path, entry))?.[0];
}

/** Installs what the lock file in `folder` lists, unless all of that is there. */
export function installMissingDependencies(folder, description) {
  if (!findMissingPackage(folder)) return;
  console.error(`Installing ${description}. This is needed only once.`);
  installWithNpm("ci", folder, findRecentNode());
  const missing = findMissingPackage(folder);
  if (missing) throw new Error(`npm could not install ${missing}. Check the network and the disk, and try again`);
}
