// Builds after `npm ci`, and before a pack or an install from git.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const { env } = process;
// For `npm install --global GIT_URL`, npm passes --global on to its own install in the clone. That one installs no
// dependencies and runs this script twice at once. The run that counts comes after it, when the clone is packed.
const isMisdirectedInstall = env._PACOTE_NO_PREPARE_ && env.npm_config_global === "true";

if (!isMisdirectedInstall) {
  const options = {
    stdio: ["ignore", 2, 2],
    env: { ...env, npm_config_global: "false", npm_config_location: "project" },
  };
  if (!existsSync("node_modules/esbuild")) execSync("npm ci --include=dev --ignore-scripts", options);
  execSync("npm run --silent build", options);
}
