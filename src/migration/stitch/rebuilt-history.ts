// The history that Codex rebuilds for a compaction that has stored none: the newest prompts, and then the summary.
import { sumBy } from "es-toolkit";
import { REBUILT_PROMPT_TOKENS } from "../../rollouts/compactions.ts";
import { isInjected } from "../../rollouts/injected-text.ts";
import { BYTES_PER_TOKEN, contentPartsOf, estimateTextTokens, joinContentText } from "../../rollouts/size.ts";
import type { Compaction } from "../../rollouts/summary.ts";
import type { Fields } from "../../rpc/message.ts";
import { cutOutMiddle } from "../../shared/format-text.ts";
import { textMessage } from "./marks.ts";

/** Codex begins every summary with these words, and by them leaves an older summary out of a rebuilt history. */
const SUMMARY_OPENING = "Another language model started to solve this problem";
const NO_SUMMARY = "(no summary available)";
/** The metadata by which Codex tells OpenAI that the summary was not written by the user. */
const WRITTEN_BY_CODEX = {
  internal_chat_message_metadata_passthrough: {
    content_item_kinds: ["compaction.summary"],
    content_item_metadata: [{ provenance: { type: "harness", hook: false } }],
  },
};

/** Keeps only the text that the user typed, which is all of a prompt that a rebuilt history can hold. */
export function withTypedTextOnly(prompt: Fields): Fields {
  return {
    ...prompt,
    content: contentPartsOf(prompt.content).filter(({ text }) => typeof text === "string" && !isInjected(text)),
  };
}

function truncatePrompt(prompt: Fields, room: number): Fields {
  const half = (room * BYTES_PER_TOKEN) / 2;
  const { start, end, leftOut } = cutOutMiddle(joinContentText(prompt.content), { start: half, end: half });
  const tokens = Math.ceil(leftOut / BYTES_PER_TOKEN);
  const texts = [start, `…${tokens} tokens truncated…`, end];
  return { ...prompt, content: texts.map((text) => ({ type: "input_text", text })) };
}

export function rebuildHistory(prompts: Fields[], summary: string, { cuts = [] }: Compaction): Fields[] {
  const history: Fields[] = [{ ...textMessage("user", summary || NO_SUMMARY), ...WRITTEN_BY_CODEX }];
  let room = REBUILT_PROMPT_TOKENS;
  for (const prompt of prompts.toReversed()) {
    const text = joinContentText(prompt.content);
    if (room <= 0 || text.startsWith(SUMMARY_OPENING)) continue;
    history.unshift(estimateTextTokens(text) <= room ? prompt : truncatePrompt(prompt, room));
    room -= estimateTextTokens(text);
  }
  const rolledBack = sumBy(cuts, ({ messages }) => messages);
  return history.slice(0, Math.max(0, history.length - rolledBack));
}
