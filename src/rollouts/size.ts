// Estimates how much of a model's window each item takes. The rates are those that best match the counts that Codex
// records.
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { QUOTATION_TAG } from "../shared/quotation.ts";
import { isInjected } from "./injected-text.ts";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_ITEM = 12;
/** Codex's own figure for an image that the service scales down, and its ceiling for one that is sent as it is. */
const IMAGE_TOKENS = 1844;
const ORIGINAL_IMAGE_TOKENS = 10_000;
/** The cost of the note that replaces an image which is left out. */
const IMAGE_NOTE_TOKENS = 16;
/** Encrypted content is base64, and this many of its decoded bytes are an envelope that costs no tokens. */
const ENVELOPE_BYTES = 650;
/** What is left of a tool's call or output when it is shortened, the mark of the cut included. */
export const SHORT_TOOL_TOKENS = 64;
/**
 * Codex cuts tool outputs to a limit that depends on the model. An output past this size may be cut, so its size is
 * kept apart in `longOutputs`.
 */
const LONG_OUTPUT_TOKENS = 1000;

/** One image or recording. Its `tokens` count among the `tools` if it `isOfTool`, and otherwise among the `extras`. */
export type Medium = { bytes: number; tokens: number; isOfTool: boolean };

/** Counts of the items that a service may refuse, by reason. A zero is left out, since the index stores every size. */
type Flaws = {
  /** Calls with an invalid tool name, or whose arguments are not a JSON object. */
  malformedCalls?: number;
  /** Calls with blank arguments, or that follow their output. A copy can mend these with no loss. */
  mendableCalls?: number;
  /** Item ids and call ids that are invalid or repeated. */
  badIds?: number;
  /** Items other than reasoning and summaries that hold encrypted content. */
  encryptedItems?: number;
};

const FLAWS = ["malformedCalls", "mendableCalls", "badIds", "encryptedItems"] as const;

/** The estimated tokens of some items, divided by what a copy would have to give up to save them. */
export type Size = Flaws & {
  /** The text of prompts, answers and summaries. */
  messages: number;
  /** The images in prompts, and the instructions that Codex adds. */
  extras: number;
  /** Encrypted reasoning. Only some models are given that of earlier turns. */
  encryptedReasoning: number;
  /** Readable reasoning, plus one for each reasoning item, so it is above zero wherever there is any reasoning. */
  plainReasoning: number;
  /** Tool calls and outputs, except the text of those in `longOutputs`. */
  tools: number;
  /** The tokens of each output that Codex may cut. */
  longOutputs: number[];
  /** What all tool calls and outputs would take once shortened. */
  shortTools: number;
  /** The images and recordings, in the order of their items. */
  media?: Medium[];
};

/** `unsent` is an item that a rollout holds, but that adds nothing to a request. */
type ItemKind = "message" | "instructions" | "reasoning" | "summary" | "call" | "output" | "other" | "unsent";

export function emptySize(): Size {
  return { messages: 0, extras: 0, encryptedReasoning: 0, plainReasoning: 0, tools: 0, longOutputs: [], shortTools: 0 };
}

/** Adds `size` to `sum` in place. `sum` never comes to share an array with `size`. */
export function addSize(sum: Size, size: Size): void {
  sum.messages += size.messages;
  sum.extras += size.extras;
  sum.encryptedReasoning += size.encryptedReasoning;
  sum.plainReasoning += size.plainReasoning;
  sum.tools += size.tools;
  sum.longOutputs.push(...size.longOutputs);
  sum.shortTools += size.shortTools;
  if (size.media) {
    sum.media ??= [];
    for (const medium of size.media) sum.media.push(medium);
  }
  for (const flaw of FLAWS) {
    if (size[flaw]) sum[flaw] = (sum[flaw] ?? 0) + size[flaw];
  }
}

/** The tokens of all tool items, once Codex has cut each long output to `outputLimit`. */
export function toolTokens({ tools, longOutputs }: Size, outputLimit: number): number {
  return longOutputs.reduce((sum, tokens) => sum + Math.min(tokens, outputLimit), tools);
}

export function partsOf(content: unknown): Fields[] {
  return Array.isArray(content) ? content.map(fieldsOf) : [];
}

export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return partsOf(content)
    .map(({ text }) => (typeof text === "string" ? text : ""))
    .join("");
}

export function isMedia({ type }: Fields): boolean {
  return type === "input_image" || type === "input_audio";
}

/** The images and recordings in an item. A generated image is an item of its own. */
export function mediaIn(item: Fields): Fields[] {
  if (item.type === "image_generation_call") return [item];
  const parts = item.content ?? item.output;
  return Array.isArray(parts) ? partsOf(parts).filter(isMedia) : [];
}

export function isEncryptedPart({ type }: Fields): boolean {
  return type === "encrypted_content";
}

function holdsEncrypted(item: Fields): boolean {
  const hasEncryptedArguments = Array.isArray(item.encrypted_function_args) && item.encrypted_function_args.length > 0;
  return (
    hasEncryptedArguments ||
    Boolean(item.encrypted_content) ||
    partsOf(item.content ?? item.output).some(isEncryptedPart)
  );
}

function messageKind({ role, content }: Fields): ItemKind {
  if (role === "assistant") return "message";
  if (role === "system") return "unsent";
  // A quotation is injected text, but counts as a message: it stands for a prompt and its answers, and is kept as long.
  const isInjectedByCodex = ({ text }: Fields): boolean =>
    typeof text === "string" && isInjected(text) && !text.startsWith(`<${QUOTATION_TAG}>`);
  return role === "user" && !partsOf(content).every(isInjectedByCodex) ? "message" : "instructions";
}

export function kindOf(item: Fields): ItemKind {
  switch (item.type) {
    case "message":
      return messageKind(item);
    case "reasoning":
      return "reasoning";
    case "compaction":
    case "compaction_summary":
    case "context_compaction":
      return "summary";
    case "function_call":
    case "custom_tool_call":
      return "call";
    case "function_call_output":
    case "custom_tool_call_output":
      return "output";
    // Codex gives every session its tools anew, and they are already counted in the overhead of a request.
    case "additional_tools":
    case "ghost_snapshot":
      return "unsent";
    default:
      return "other";
  }
}

export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function encryptedTokens({ encrypted_content: content }: Fields): number {
  if (typeof content !== "string") return 0;
  return Math.ceil(Math.max(0, content.length * 0.75 - ENVELOPE_BYTES) / BYTES_PER_TOKEN);
}

function mediaTokens(media: Fields[]): number {
  return media.reduce((sum, { detail }) => sum + (detail === "original" ? ORIGINAL_IMAGE_TOKENS : IMAGE_TOKENS), 0);
}

function messageSize({ content }: Fields, unreadTokens: number): Partial<Size> {
  const media = partsOf(content).filter(isMedia);
  const noteTokens = media.length * IMAGE_NOTE_TOKENS;
  const text = tokensIn(textOf(content)) + (media.length > 0 ? noteTokens : unreadTokens);
  return { messages: TOKENS_PER_ITEM + text, extras: mediaTokens(media) };
}

function outputSize({ output }: Fields, unreadTokens: number): Partial<Size> {
  const media = mediaTokens(partsOf(output).filter(isMedia));
  const text = tokensIn(textOf(output)) + (media > 0 ? 0 : unreadTokens);
  const isLong = text > LONG_OUTPUT_TOKENS;
  return {
    tools: TOKENS_PER_ITEM + media + (isLong ? 0 : text),
    longOutputs: isLong ? [text] : [],
    shortTools: TOKENS_PER_ITEM + Math.min(text + media, SHORT_TOOL_TOKENS),
  };
}

function sizeByKind(item: Fields, kind: ItemKind, unreadTokens: number): Partial<Size> {
  switch (kind) {
    case "message":
      return messageSize(item, unreadTokens);
    case "instructions":
      return { extras: TOKENS_PER_ITEM + tokensIn(textOf(item.content)) + unreadTokens };
    case "reasoning":
      return { encryptedReasoning: encryptedTokens(item), plainReasoning: 1 + tokensIn(textOf(item.content)) };
    case "summary":
      return { messages: TOKENS_PER_ITEM + encryptedTokens(item) };
    case "call": {
      const text = tokensIn(textOf(item.arguments ?? item.input)) + unreadTokens;
      return { tools: TOKENS_PER_ITEM + text, shortTools: TOKENS_PER_ITEM + Math.min(text, SHORT_TOOL_TOKENS) };
    }
    case "output":
      return outputSize(item, unreadTokens);
    case "other": {
      const tokens = item.type === "image_generation_call" ? IMAGE_TOKENS : tokensIn(JSON.stringify(item));
      return { tools: tokens, shortTools: tokens };
    }
    case "unsent":
      return {};
  }
}

function mediumOf(part: Fields, kind: ItemKind, unreadBytes: number): Medium {
  const data = String(part.image_url ?? part.audio_url ?? part.result ?? "");
  return { bytes: data.length + Math.ceil(unreadBytes), tokens: mediaTokens([part]), isOfTool: kind !== "message" };
}

/**
 * Estimates an item's size. `unreadBytes` are the bytes of a huge line that were not decoded. They count as the item's
 * images if it has any, and otherwise as text.
 */
export function sizeOf(item: Fields, unreadBytes = 0): Size {
  const kind = kindOf(item);
  const size: Size = Object.assign(emptySize(), sizeByKind(item, kind, Math.ceil(unreadBytes / BYTES_PER_TOKEN)));
  if (kind === "reasoning" || kind === "summary" || kind === "unsent") return size;
  const media = mediaIn(item);
  if (media.length > 0) size.media = media.map((part) => mediumOf(part, kind, unreadBytes / media.length));
  if (holdsEncrypted(item)) size.encryptedItems = 1;
  return size;
}
