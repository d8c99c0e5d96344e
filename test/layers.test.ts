import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { inProject } from "./support/codex-versions.ts";

/** A folder of `src` imports only from those after it, so there is no cycle between folders. Biome finds the others. */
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

function layerOf(file) {
  return file.split(sep)[0];
}

test("each folder is a layer", () => {
  expect(new Set(FILES.map(layerOf))).toEqual(new Set(LAYERS));
});

test("imports run down the layers", () => {
  const upward = FILES.flatMap((file) => {
    const imported = [...textOf(file).matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)].map(([, path]) =>
      join(dirname(file), path),
    );
    return imported
      .filter((other) => LAYERS.indexOf(layerOf(other)) < LAYERS.indexOf(layerOf(file)))
      .map((other) => `${file} → ${other}`);
  });
  expect(upward).toEqual([]);
});

test("below the faces, only its own folder, its registration line and the public schema name a host", () => {
  const isExempt = (file) =>
    ["cli", "demo", "agent", "language"].includes(layerOf(file)) || file.startsWith(join("sources", "aionui"));
  expect(FILES.filter((file) => !isExempt(file) && /aion_?(ui|files)/i.test(textOf(file))).sort()).toEqual([
    join("protocol", "choices.ts"),
    join("sources", "registered.ts"),
  ]);
});
