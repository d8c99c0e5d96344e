import { expect, test } from "vitest";
import lock from "../../package-lock.json" with { type: "json" };
import { isFleeting, isFleetingInstallation } from "../../src/cli/lasting-paths.ts";
import { findFlagsKeptByNpm, withDefaultSubcommand } from "../../src/cli/npm-words.ts";

test.for([
  ["/opt/homebrew/Cellar/node/24.1.0/bin/node", true],
  ["/home/mei/.nvm/versions/node/v22.15.0/bin/node", true],
  ["/home/mei/.npm/_npx/52027bd8fc0022aa/node_modules/node/bin/node", true],
  ["/run/user/1000/fnm_multishells/4711_1767225600/bin/node", true],
  ["/snap/node/10245/bin/node", true],
  ["C:\\Users\\mei\\AppData\\Roaming\\nvm\\v22.15.0\\node.exe", true],
  ["/usr/bin/node", false],
  ["/opt/homebrew/opt/node@24/bin/node", false],
  ["C:\\Program Files\\nodejs\\node.exe", false],
])("%s goes with an upgrade or a cache: %s", ([path, expected]) => {
  expect(isFleeting(path)).toBe(expected);
});

test("an installation in nvm's folder is fleeting, and a clone with a version in its name is not", () => {
  const inNvm = "/home/mei/.nvm/versions/node/v22.15.0/lib/node_modules/codex-bridge/bin/codex-bridge";
  expect([inNvm, "/home/mei/codex-bridge-0.3.0/bin/codex-bridge"].map(isFleetingInstallation)).toEqual([true, false]);
});

test.for([
  ["", "migrate"],
  ["demo", "demo"],
  ["--yes --into aionui", "migrate --yes --into aionui"],
  ["--json status", "--json status"],
  ["--help", "--help"],
])("npm start with the words “%s” runs “%s”", ([words, expected]) => {
  expect(withDefaultSubcommand(words.split(" ").filter(Boolean)).join(" ")).toBe(expected);
});

test("the flags that npm has kept are found, apart from the --yes that machines set for npm itself", () => {
  const env = { npm_config_dry_run: "true", npm_config_into: "codex", npm_config_yes: "true", npm_config_cache: "/c" };
  expect(findFlagsKeptByNpm(env)).toEqual(["--dry-run", "--into"]);
});

test("a misspelt --dry-run or --mode counts as kept, and another program's setting does not", () => {
  const env = {
    npm_config_dryrun: "true",
    npm_config_mod: "read-only",
    npm_config_module_mirror: "https://example.org",
  };
  expect(findFlagsKeptByNpm(env)).toEqual(["--dryrun", "--mod"]);
});

// npm drops this line whenever it rewrites the lock file. Without it, `npm ci` runs node-gyp, which needs Python.
test('the lock file has "gypfile": false for better-sqlite3', () => {
  expect(lock.packages["node_modules/better-sqlite3"].gypfile).toBe(false);
});
