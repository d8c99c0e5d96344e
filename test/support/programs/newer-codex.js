// Today's Codex, passing for the version in NEWER_CODEX. The scripted ChatGPT takes a client's version from that address.
import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const { version, url, codex, log } = JSON.parse(process.env.NEWER_CODEX);
const args = process.argv.slice(2);
appendFileSync(log, `${args[0]}\n`);
if (args[0] === "--version") {
  console.log(`codex-cli ${version}`);
  process.exit(0);
}

// A Codex passes over the cache of another version, and leaves its own.
const cachePath = join(process.env.CODEX_HOME, "models_cache.json");
const isAskedForCatalog = args[0] === "debug";
if (isAskedForCatalog) rmSync(cachePath, { force: true });
const address = url ? ["-c", `openai_base_url="${url}"`] : [];
const { status } = spawnSync(process.execPath, [codex, ...address, ...args], { stdio: "inherit" });
if (isAskedForCatalog && existsSync(cachePath)) {
  writeFileSync(cachePath, JSON.stringify({ ...JSON.parse(readFileSync(cachePath, "utf8")), client_version: version }));
}
process.exit(status ?? 1);
