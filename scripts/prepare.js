// Builds after `npm ci`, and before a pack or an install from git.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// For `npm install --global GIT_URL`, npm passes --global on to its own install in the clone, which then has no dependencies.
const options = {
  stdio: ["ignore", 2, 2],
  env: { ...process.env, npm_config_global: "false", npm_config_location: "project" },
};
if (!existsSync("node_modules/esbuild")) execSync("npm ci --include=dev --ignore-scripts", options);
execSync("npm run --silent build", options);
