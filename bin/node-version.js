/** codex-acp needs the zstd support that came with Node 22.15 and 23.8. */
function isRecentNode(version) {
  const [major, minor] = version.replace("v", "").split(".").map(Number);
  return major >= 24 || (major === 23 && minor >= 8) || (major === 22 && minor >= 15);
}

/** AionUi runs `npx` commands under Bun, which reports a version of Node too. */
function isRunningOnRecentNode() {
  return !process.versions.bun && isRecentNode(process.versions.node);
}

module.exports = { isRecentNode, isRunningOnRecentNode };
