// The bridge's own Node, for a machine whose Node is too old or lies at a path that will not last.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { homedir } = require("node:os");
const { join } = require("node:path");
const { isRecentNode } = require("./node-version.js");
const { installWithNpm } = require("./npm.js");
const BUILDS = require("./node-builds.json");

const EXECUTABLE = process.platform === "win32" ? "node.exe" : "node";
const PACKAGE_FOLDER = join(__dirname, "..");
const IS_CLONE = fs.existsSync(join(PACKAGE_FOLDER, "src"));
const FOLDER_IN_CLONE = join(PACKAGE_FOLDER, ".node");

/** Beside the default state folder: no cache cleaner empties that place, and no upgrade replaces it. */
function folderInHome() {
  const { LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  const dataFolders = {
    win32: LOCALAPPDATA || join(homedir(), "AppData", "Local"),
    darwin: join(homedir(), "Library", "Application Support"),
  };
  const dataFolder = dataFolders[process.platform] || XDG_DATA_HOME || join(homedir(), ".local", "share");
  return join(dataFolder, "codex-bridge-node");
}

function runsRecentNode(path) {
  const { status, stdout } = spawnSync(path, ["--version"], { encoding: "utf8", windowsHide: true });
  return status === 0 && isRecentNode(stdout.trim());
}

/** `obtain` puts a Node into a scratch folder. It gets its lasting name only once it has run, and in one step. */
function keepNode(folder, obtain) {
  fs.mkdirSync(folder, { recursive: true });
  const scratch = fs.mkdtempSync(join(folder, "new-"));
  try {
    const obtained = obtain(scratch);
    fs.chmodSync(obtained, 0o755);
    if (!runsRecentNode(obtained)) throw new Error("the Node that was obtained does not run on this machine");
    const kept = join(folder, EXECUTABLE);
    // Another process may have been quicker, and Windows replaces no program that is running.
    if (!runsRecentNode(kept)) fs.renameSync(obtained, kept);
    return kept;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

function fetchNode(scratch) {
  const platform = `${process.platform}-${process.arch}`;
  if (!BUILDS[platform]) throw new Error(`no Node can be fetched for ${platform}`);
  const { name, version, integrity } = BUILDS[platform];
  console.error(`codex-bridge: fetching Node ${version}, once.`);
  fs.writeFileSync(join(scratch, "package.json"), JSON.stringify({ dependencies: { [name]: version } }));
  installWithNpm("install", scratch);
  // npm has compared the download with the checksum that it notes in the lock file.
  const { packages } = JSON.parse(fs.readFileSync(join(scratch, "package-lock.json"), "utf8"));
  if (packages[`node_modules/${name}`].integrity !== integrity) {
    throw new Error(`${name}@${version} does not have the checksum that this release expects`);
  }
  return join(scratch, "node_modules", name, "bin", EXECUTABLE);
}

/** The path of a recent Node that has just been seen to run. A clone keeps its own, and so leaves the home alone. */
function findOrFetchNode() {
  const kept = [FOLDER_IN_CLONE, folderInHome()].map((folder) => join(folder, EXECUTABLE));
  return kept.find(runsRecentNode) || keepNode(IS_CLONE ? FOLDER_IN_CLONE : folderInHome(), fetchNode);
}

/** A path that will still hold a recent Node once the running one has been deleted. */
function keepCopyOfRunningNode() {
  const kept = join(folderInHome(), EXECUTABLE);
  if (runsRecentNode(kept)) return kept;
  return keepNode(folderInHome(), (scratch) => {
    const copy = join(scratch, EXECUTABLE);
    fs.copyFileSync(process.execPath, copy, fs.constants.COPYFILE_FICLONE);
    return copy;
  });
}

module.exports = { findOrFetchNode, IS_CLONE, keepCopyOfRunningNode };
