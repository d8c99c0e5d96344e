import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    indexer: "src/catalog/indexer-process.ts",
    reaper: "src/rpc/reaper.ts",
    "cached-start": "src/runtimes/cached-start.ts",
  },
  outdir: "dist/app",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node22.15",
  external: ["better-sqlite3"],
  // The CommonJS packages in the bundle call require for Node's own modules.
  banner: { js: 'const require=process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
