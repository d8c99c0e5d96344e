import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { gatherNotices } from "./notices.js";

const bundledFiles = [];

async function bundle(options) {
  const result = await build({ bundle: true, metafile: true, logLevel: "warning", ...options });
  bundledFiles.push(...Object.keys(result.metafile.inputs));
  return result;
}

/** Puts the values that a module exports in place of the code and the libraries that work them out. */
function precomputed(filter) {
  const evaluate = async ({ path }) => {
    const { outputFiles } = await bundle({ entryPoints: [path], format: "esm", write: false });
    const values = await import(
      `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
    );
    const lines = Object.entries(values).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
    return { contents: lines.join("\n") };
  };
  return { name: "precomputed", setup: (bundler) => bundler.onLoad({ filter }, evaluate) };
}

const plugins = [precomputed(/latin-letters\.ts$/)];

rmSync("dist", { recursive: true, force: true });
await bundle({
  entryPoints: {
    main: "src/cli/main.ts",
    "npm-start": "src/cli/npm-start.ts",
    agent: "src/cli/run-agent.ts",
    program: "src/cli/program.ts",
    indexer: "src/operations/indexer-process.ts",
    "reading-worker": "src/index/reading-worker.ts",
    keeper: "src/operations/keeper-process.ts",
    reaper: "src/process/reaper.ts",
    "windows-guard": "src/process/windows-guard.ts",
    "cached-start": "src/codex/cached-start.ts",
  },
  outdir: "dist/app",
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
  plugins,
});
await bundle({
  entryPoints: { "report-page": "browser/main.ts" },
  outdir: "dist/app",
  minify: true,
  target: "es2023",
  plugins,
});
writeFileSync("THIRD-PARTY-NOTICES.txt", gatherNotices(bundledFiles));
