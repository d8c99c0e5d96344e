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
export type MediaSize = { bytes: number; tokens: number; isOfTool: boolean };

/** Counts of the items that a service may refuse, by reason. A zero is left out, since the index stores every size. */
type FlawCounts = {
  /** Calls with an invalid tool name, or whose arguments are not a JSON object. */
  malformedCalls?: number;
  /** Calls with blank arguments, or that follow their output. A copy can mend these with no loss. */
  mendableCalls?: number;
  /** Item ids and call ids that are invalid or repeated. */
  badIds?: number;
  /** Items other than reasoning and summaries that hold encrypted content. */
  encryptedItems?: number;
};

const FLAW_NAMES = ["malformedCalls", "mendableCalls", "badIds", "encryptedItems"] as const;

/** The estimated tokens of some items, divided by what a copy would have to give up to save them. */
export type ItemsSize = FlawCounts & {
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
  media?: MediaSize[];
};

/** `unsent` is an item that a rollout holds, but that adds nothing to a request. */
type ModelItemKind = "message" | "instructions" | "reasoning" | "summary" | "call" | "output" | "other" | "unsent";

export function emptySize(): ItemsSize {
  return { messages: 0, extras: 0, encryptedReasoning: 0, plainReasoning: 0, tools: 0, longOutputs: [], shortTools: 0 };
}

/** Adds `size` to `sum` in place. `sum` never comes to share an array with `size`. */
export function addSize(sum: ItemsSize, size: ItemsSize): void {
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
  for (const flaw of FLAW_NAMES) {
    if (size[flaw]) sum[flaw] = (sum[flaw] ?? 0) + size[flaw];
  }
}

/** The tokens of all tool items, once Codex has cut each long output to `outputLimit`. */
export function countToolTokens({ tools, longOutputs }: ItemsSize, outputLimit: number): number {
  return longOutputs.reduce((sum, tokens) => sum + Math.min(tokens, outputLimit), tools);
}

export function contentPartsOf(content: unknown): Fields[] {
  return Array.isArray(content) ? content.map(fieldsOf) : [];
}

export function joinContentText(content: unknown): string {
  if (typeof content === "string") return content;
  return contentPartsOf(content)
    .map(({ text }) => (typeof text === "string" ? text : ""))
    .join("");
}

export function isMediaPart({ type }: Fields): boolean {
  return type === "input_image" || type === "input_audio";
}

/** The images and recordings in an item. A generated image is an item of its own. */
export function listItemMedia(item: Fields): Fields[] {
  if (item.type === "image_generation_call") return [item];
  const parts = item.content ?? item.output;
  return Array.isArray(parts) ? contentPartsOf(parts).filter(isMediaPart) : [];
}

export function isEncryptedPart({ type }: Fields): boolean {
  return type === "encrypted_content";
}

function holdsEncryptedContent(item: Fields): boolean {
  const hasEncryptedArguments = Array.isArray(item.encrypted_function_args) && item.encrypted_function_args.length > 0;
  return (
    hasEncryptedArguments ||
    Boolean(item.encrypted_content) ||
    contentPartsOf(item.content ?? item.output).some(isEncryptedPart)
  );
}

function classifyMessageItem({ role, content }: Fields): ModelItemKind {
  if (role === "assistant") return "message";
  if (role === "system") return "unsent";
  // A quotation is injected text, but counts as a message: it stands for a prompt and its answers, and is kept as long.
  const isInjectedByCodex = ({ text }: Fields): boolean =>
    typeof text === "string" && isInjected(text) && !text.startsWith(`<${QUOTATION_TAG}>`);
  return role === "user" && !contentPartsOf(content).every(isInjectedByCodex) ? "message" : "instructions";
}

export function classifyItem(item: Fields): ModelItemKind {
  switch (item.type) {
    case "message":
      return classifyMessageItem(item);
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

export function estimateTextTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function estimateEncryptedTokens({ encrypted_content: content }: Fields): number {
  if (typeof content !== "string") return 0;
  return Math.ceil(Math.max(0, content.length * 0.75 - ENVELOPE_BYTES) / BYTES_PER_TOKEN);
}

function estimateMediaTokens(media: Fields[]): number {
  return media.reduce((sum, { detail }) => sum + (detail === "original" ? ORIGINAL_IMAGE_TOKENS : IMAGE_TOKENS), 0);
}

function measureMessage({ content }: Fields, unreadTokens: number): Partial<ItemsSize> {
  const media = contentPartsOf(content).filter(isMediaPart);
  const noteTokens = media.length * IMAGE_NOTE_TOKENS;
  const text = estimateTextTokens(joinContentText(content)) + (media.length > 0 ? noteTokens : unreadTokens);
  return { messages: TOKENS_PER_ITEM + text, extras: estimateMediaTokens(media) };
}

function measureOutput({ output }: Fields, unreadTokens: number): Partial<ItemsSize> {
  const media = estimateMediaTokens(contentPartsOf(output).filter(isMediaPart));
  const text = estimateTextTokens(joinContentText(output)) + (media > 0 ? 0 : unreadTokens);
  const isLong = text > LONG_OUTPUT_TOKENS;
  return {
    tools: TOKENS_PER_ITEM + media + (isLong ? 0 : text),
    longOutputs: isLong ? [text] : [],
    shortTools: TOKENS_PER_ITEM + Math.min(text + media, SHORT_TOOL_TOKENS),
  };
}

function measureByKind(item: Fields, kind: ModelItemKind, unreadTokens: number): Partial<ItemsSize> {
  switch (kind) {
    case "message":
      return measureMessage(item, unreadTokens);
    case "instructions":
      return { extras: TOKENS_PER_ITEM + estimateTextTokens(joinContentText(item.content)) + unreadTokens };
    case "reasoning":
      return {
        encryptedReasoning: estimateEncryptedTokens(item),
        plainReasoning: 1 + estimateTextTokens(joinContentText(item.content)),
      };
    case "summary":
      return { messages: TOKENS_PER_ITEM + estimateEncryptedTokens(item) };
    case "call": {
      const text = estimateTextTokens(joinContentText(item.arguments ?? item.input)) + unreadTokens;
      return { tools: TOKENS_PER_ITEM + text, shortTools: TOKENS_PER_ITEM + Math.min(text, SHORT_TOOL_TOKENS) };
    }
    case "output":
      return measureOutput(item, unreadTokens);
    case "other": {
      const tokens = item.type === "image_generation_call" ? IMAGE_TOKENS : estimateTextTokens(JSON.stringify(item));
      return { tools: tokens, shortTools: tokens };
    }
    case "unsent":
      return {};
  }
}

function measureMediaPart(part: Fields, kind: ModelItemKind, unreadBytes: number): MediaSize {
  const data = String(part.image_url ?? part.audio_url ?? part.result ?? "");
  return {
    bytes: data.length + Math.ceil(unreadBytes),
    tokens: estimateMediaTokens([part]),
    isOfTool: kind !== "message",
  };
}

/**
 * Estimates an item's size. `unreadBytes` are the bytes of a huge line that were not decoded. They count as the item's
 * images if it has any, and otherwise as text.
 */
export function measureItem(item: Fields, unreadBytes = 0): ItemsSize {
  const kind = classifyItem(item);
  const size: ItemsSize = Object.assign(
    emptySize(),
    measureByKind(item, kind, Math.ceil(unreadBytes / BYTES_PER_TOKEN)),
  );
  if (kind === "reasoning" || kind === "summary" || kind === "unsent") return size;
  const media = listItemMedia(item);
  if (media.length > 0) size.media = media.map((part) => measureMediaPart(part, kind, unreadBytes / media.length));
  if (holdsEncryptedContent(item)) size.encryptedItems = 1;
  return size;
}
