// Cuts one item down. Every cut leaves a mark, so that the model does not take what is left for the whole.
import {
  BYTES_PER_TOKEN,
  isMedia,
  kindOf,
  partsOf,
  SHORT_TOOL_TOKENS,
  sizeOf,
  textOf,
  tokensIn,
  toolTokens,
} from "../../rollouts/size.ts";
import type { Fields } from "../../rpc/message.ts";
import { endsOf } from "../../shared/wording.ts";
import { MARKS } from "./marks.ts";

/**
 * An output's start says how the command ended, and its end what came of it. With the mark between them, these bytes
 * come to about `SHORT_TOOL_TOKENS`.
 */
const KEPT_BYTES = { start: 130, end: 60 };

export function shortText(text: string): string {
  if (tokensIn(text) <= SHORT_TOOL_TOKENS) return text;
  const { start, end, leftOut } = endsOf(text, KEPT_BYTES);
  const tokens = Math.ceil(leftOut / BYTES_PER_TOKEN);
  return `${start}\n[… ${tokens} tokens truncated by codex-bridge …]\n${end}`;
}

function shortCall(call: Fields): Fields {
  if (typeof call.input === "string") return { ...call, input: shortText(call.input) };
  const [whole, short] = [String(call.arguments), shortText(String(call.arguments))];
  // Some services parse the arguments of earlier calls, so the shortened arguments must still be JSON.
  return short === whole ? call : { ...call, arguments: JSON.stringify({ truncated: short }) };
}

function shortOutput(item: Fields): Fields {
  const text = textOf(item.output);
  const whole = partsOf(item.output).some(isMedia) ? `${text}\n${MARKS.mediaForWindow}`.trim() : text;
  const short = shortText(whole);
  return short === text ? item : { ...item, output: short };
}

/** Shortens a tool's call or output, and estimates the tokens that this saves. Any other item stays as it is. */
export function shortened(item: Fields, outputLimit: number): { item: Fields; saved: number } {
  const kind = kindOf(item);
  if (kind !== "call" && kind !== "output") return { item, saved: 0 };
  const size = sizeOf(item);
  return {
    item: kind === "call" ? shortCall(item) : shortOutput(item),
    saved: toolTokens(size, outputLimit) - size.shortTools,
  };
}
