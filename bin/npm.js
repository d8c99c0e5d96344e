const { spawnSync } = require("node:child_process");

/** An outer npm command hands its own settings down, as in `npm install --global` or `npm pack --dry-run`. */
const LOCAL_INSTALL = [
  "--global=false",
  "--location=project",
  "--dry-run=false",
  "--package-lock=true",
  "--include=dev",
  "--include=optional",
  "--ignore-scripts",
  "--no-audit",
  "--no-fund",
  "--loglevel=error",
];

/**
 * Runs `npm ci` or `npm install` for the package.json in `folder`. No package's own script runs, so nothing is compiled.
 * Within an npm script, `node` runs npm, which leaves out each optional package that its own Node is too old for.
 */
function installWithNpm(command, folder, node) {
  const words = [command, ...LOCAL_INSTALL];
  // All output goes to stderr, because stdout may belong to an ACP client or to `npm pack`.
  const options = { cwd: folder, stdio: ["ignore", 2, 2], windowsHide: true };
  const npmScript = process.env.npm_execpath || "";
  const { status, error } =
    node && npmScript.endsWith("npm-cli.js")
      ? spawnSync(node, [npmScript, ...words], options)
      : spawnSync(["npm", ...words].join(" "), { ...options, shell: true });
  if (status !== 0) throw error || new Error(`npm ${command} failed in ${folder}`);
}

module.exports = { installWithNpm };
