import { rmSync } from "node:fs";
import { build } from "esbuild";

const SHARED = {
  outdir: "dist/app",
  bundle: true,
  minify: true,
  // The `main` of jsonc-parser finds its own files in a way that cannot be bundled.
  mainFields: ["module", "main"],
  platform: "node",
  target: "node22.15",
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
await build({
  ...SHARED,
  entryPoints: {
    agent: "src/cli/run-agent.ts",
    program: "src/cli/program.ts",
    indexer: "src/operations/indexer-process.ts",
    reaper: "src/process/reaper.ts",
  },
  format: "esm",
  splitting: true,
  external: ["better-sqlite3"],
  // The CommonJS packages in the bundle call require for Node's own modules.
  banner: { js: 'const require=process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
});
// These two run before codex-acp does, and CommonJS loads sooner.
await build({
  ...SHARED,
  entryPoints: { main: "src/cli/main.ts", "cached-start": "src/codex/cached-start.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "moduleUrl" },
  banner: { js: '"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename).href;' },
});
