// Cuts one item down. Every cut leaves a mark, so that the model does not take what is left for the whole.
import {
  BYTES_PER_TOKEN,
  classifyItem,
  contentPartsOf,
  countToolTokens,
  estimateTextTokens,
  isMediaPart,
  joinContentText,
  measureItem,
  SHORT_TOOL_TOKENS,
} from "../../rollouts/size.ts";
import type { Fields } from "../../rpc/message.ts";
import { cutOutMiddle } from "../../shared/format-text.ts";
import { OMISSION_MARKS } from "./marks.ts";

/**
 * An output's start says how the command ended, and its end what came of it. With the mark between them, these bytes
 * come to about `SHORT_TOOL_TOKENS`.
 */
const KEPT_BYTES = { start: 130, end: 60 };

export function shortenToolText(text: string): string {
  if (estimateTextTokens(text) <= SHORT_TOOL_TOKENS) return text;
  const { start, end, leftOut } = cutOutMiddle(text, KEPT_BYTES);
  const tokens = Math.ceil(leftOut / BYTES_PER_TOKEN);
  return `${start}\n[… ${tokens} tokens truncated by codex-bridge …]\n${end}`;
}

function shortenToolCall(call: Fields): Fields {
  if (typeof call.input === "string") return { ...call, input: shortenToolText(call.input) };
  const [whole, short] = [String(call.arguments), shortenToolText(String(call.arguments))];
  // Some services parse the arguments of earlier calls, so the shortened arguments must still be JSON.
  return short === whole ? call : { ...call, arguments: JSON.stringify({ truncated: short }) };
}

function shortenToolOutput(item: Fields): Fields {
  const text = joinContentText(item.output);
  const whole = contentPartsOf(item.output).some(isMediaPart)
    ? `${text}\n${OMISSION_MARKS.mediaForWindow}`.trim()
    : text;
  const short = shortenToolText(whole);
  return short === text ? item : { ...item, output: short };
}

/** Shortens a tool's call or output, and estimates the tokens that this saves. Any other item stays as it is. */
export function shortenToolItem(item: Fields, outputLimit: number): { item: Fields; saved: number } {
  const kind = classifyItem(item);
  if (kind !== "call" && kind !== "output") return { item, saved: 0 };
  const size = measureItem(item);
  return {
    item: kind === "call" ? shortenToolCall(item) : shortenToolOutput(item),
    saved: countToolTokens(size, outputLimit) - size.shortTools,
  };
}
