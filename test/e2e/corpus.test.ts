import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FAMILIES, generateCorpus } from "../support/corpus/generate.ts";
import { askBridge, score } from "../support/corpus/score.ts";
import { usualRule } from "../support/corpus/usual-rule.ts";

describe("a generated corpus", () => {
  let root = "";
  let corpus = null;
  let result = null;
  // Five rounds, which is what the family with the most variants needs to show them all.
  const generate = (folder, seed) => generateCorpus({ home: join(root, folder), seed, conversations: 1200 });

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), "codex-bridge-corpus-"));
    corpus = generate("scored", 7);
    result = score(corpus, await askBridge(corpus));
  });

  afterAll(() => rmSync(root, { recursive: true, force: true }));

  test("holds every family", () => {
    expect(new Set(corpus.truth.map((row) => row.family))).toEqual(new Set(Object.keys(FAMILIES)));
  });

  test("has a truth that depends only on the seed", () => {
    expect(generate("again", 7).truth).toEqual(corpus.truth);
    expect(generate("other", 8).truth).not.toEqual(corpus.truth);
  });

  test("misleads the usual rule", () => {
    expect(score(corpus, usualRule(corpus)).wrong).toBeGreaterThan(0);
  });

  test("draws no wrong claim", () => {
    expect(result.wrong).toBe(0);
  });

  test("gives every findable conversation its exact chain and turn count", () => {
    expect(result.failures.filter(({ expected }) => expected.status === "found")).toEqual([]);
  });

  test("leaves the others missing or ambiguous, as the files warrant", () => {
    expect(result.failures.filter(({ expected }) => expected.status !== "found")).toEqual([]);
  });

  test("lists each legacy conversation once, and nothing else", () => {
    expect(result).toMatchObject({ notLegacyOffered: 0, listedTwice: 0 });
  });
});
