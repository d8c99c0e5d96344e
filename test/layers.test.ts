import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { inProject } from "./support/codex-versions.ts";

/** A folder of `src` imports only from those after it, so there is no cycle between folders. */
const LAYERS = [
  "cli",
  "demo",
  "agent",
  "language",
  "operations",
  "legacy-adapter",
  "conversations",
  "index",
  "migration",
  "resolver",
  "capture",
  "rollouts",
  "sources",
  "store",
  "codex",
  "protocol",
  "process",
  "rpc",
  "shared",
];

const FILES = globSync("**/*.ts", { cwd: inProject("src") });

function textOf(file) {
  return readFileSync(inProject(`src/${file}`), "utf8");
}

function listImports(file) {
  const imports = [...textOf(file).matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)];
  return imports.map(([, path]) => join(dirname(file), path));
}

function layerOf(file) {
  return file.split(sep)[0];
}

test("each folder is a layer", () => {
  expect(new Set(FILES.map(layerOf))).toEqual(new Set(LAYERS));
});

test("imports run down the layers", () => {
  const upward = FILES.flatMap((file) =>
    listImports(file)
      .filter((other) => LAYERS.indexOf(layerOf(other)) < LAYERS.indexOf(layerOf(file)))
      .map((other) => `${file} → ${other}`),
  );
  expect(upward).toEqual([]);
});

test("imports form no cycle, even counting those of types", () => {
  const checked = new Set();
  const visit = (file, importers) => {
    expect(importers).not.toContain(file);
    if (checked.has(file)) return;
    for (const imported of listImports(file)) visit(imported, [...importers, file]);
    checked.add(file);
  };
  for (const file of FILES) visit(file, []);
});

test("no two types or classes have the same name", () => {
  const declarations = FILES.flatMap((file) => [...textOf(file).matchAll(/^(?:export )?(?:type|class) (\w+)/gm)]);
  const names = declarations.map(([, name]) => name);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("a warm status loads no parser, and nothing that starts a program", async () => {
  const entryPoints = ["src/cli/program.ts", "src/cli/commands/status.ts"];
  const options = {
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
    outdir: "unused",
  };
  const { metafile } = await build({ ...options, absWorkingDir: inProject(""), entryPoints, metafile: true });
  const loaded = new Set(entryPoints);
  for (const file of loaded) {
    const imports = metafile.inputs[file]?.imports.filter(({ kind }) => kind === "import-statement") ?? [];
    for (const { path } of imports) loaded.add(path);
  }
  expect(loaded).toContain("src/conversations/view.ts");
  const heavy = ["zod", "execa", "luxon", "string-width", "src/resolver/resolve.ts", "src/rollouts/read-record.ts"];
  expect(heavy.filter((name) => loaded.has(name))).toEqual([]);
});

test("the index never writes to the store", () => {
  const ofIndex = FILES.filter((file) => layerOf(file) === "index");
  expect(ofIndex.filter((file) => /store\.(?:write|tryWrite|decide)\(/.test(textOf(file)))).toEqual([]);
});

test("one page describes each table of the index", () => {
  const tables = [...textOf("index/database.ts").matchAll(/CREATE TABLE IF NOT EXISTS (\w+)/g)].map(([, name]) => name);
  const described = readFileSync(inProject("docs/contributing/index.md"), "utf8")
    .split("## The tables")[1]
    .split("##")[0];
  expect([...described.matchAll(/^\| `(\w+)`/gm)].map(([, name]) => name)).toEqual(tables);
});

test("below the faces, only its own folder, its registration line and the public schema name a host", () => {
  const isExempt = (file) =>
    ["cli", "demo", "agent", "language"].includes(layerOf(file)) || file.startsWith(join("sources", "aionui"));
  expect(FILES.filter((file) => !isExempt(file) && /aion_?(ui|files)/i.test(textOf(file))).sort()).toEqual([
    join("protocol", "choices.ts"),
    join("sources", "registered.ts"),
  ]);
});
