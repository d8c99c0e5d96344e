import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateCorpus } from "../test/support/corpus/generate.ts";
import { askBridge, score } from "../test/support/corpus/score.ts";
import { usualRule } from "../test/support/corpus/usual-rule.ts";

/** Scores the built executable and the usual rule on one generated corpus. The figures count conversations. */
export async function accuracy({ seed = 1, conversations = 1000 } = {}) {
  const home = mkdtempSync(join(tmpdir(), "codex-bridge-accuracy-"));
  try {
    const corpus = generateCorpus({ home, seed, conversations });
    const { findable, failures, ...bridge } = score(corpus, await askBridge(corpus));
    const { wrong, found, exact } = score(corpus, usualRule(corpus));
    return {
      conversations: corpus.truth.length,
      families: new Set(corpus.truth.map((row) => row.family)).size,
      findable,
      bridge,
      usualRule: { wrong, found, exact },
      failures,
    };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
