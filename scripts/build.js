import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    main: "src/cli/main.ts",
    agent: "src/cli/run-agent.ts",
    program: "src/cli/program.ts",
    indexer: "src/operations/indexer-process.ts",
    keeper: "src/operations/keeper-process.ts",
    reaper: "src/process/reaper.ts",
    "windows-guard": "src/process/windows-guard.ts",
    "cached-start": "src/codex/cached-start.ts",
  },
  outdir: "dist/app",
  bundle: true,
  minify: true,
  sourcemap: true,
  external: ["better-sqlite3"],
  // The `main` of jsonc-parser finds its own files in a way that cannot be bundled.
  mainFields: ["module", "main"],
  platform: "node",
  target: "node22.15",
  // It loads sooner: importing one of Node's modules from ESM also loads all that the module could ever need.
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "moduleUrl" },
  banner: { js: '"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename).href;' },
  logLevel: "warning",
});
