// The one table of what keeps a session from being continued: how each defect shows beforehand, how it is reported, and
// what cures it. docs/repairing.md has the same table for users.
import { clamp } from "es-toolkit";
import type { Defect } from "../../protocol/schemas.ts";
import type { Cures } from "../../store/migrations.ts";
import { OVERHEAD_TOKENS } from "../fit.ts";
import type { History } from "./history.ts";

const MIB = 2 ** 20;
/** Services publish no such limit. Many relays have this one. */
const USUAL_BYTE_LIMIT = 20 * MIB;
/** Where a refusal states no limit, it is guessed at a share of what was refused: the larger only to save whole turns. */
const GUESSED_SHARE = { least: 0.5, most: 0.75 };
/** How much of a limit a history can fill and still not be shortened. */
const FILLED_SHARE = 0.8;

/** A larger number in a report is no count of this history. */
const MOST_MISCOUNT = 4;

const STATED_TOKENS =
  /(?:maximum(?: context| prompt)? length (?:is|of)|token limit:?|configured limit of|tokens allowed \(|input length should be \[1,|available context size \(|tokens? >) ?(\d[\d,]{3,})/i;
const STATED_BYTES =
  /(?:>|limit(?: of| is|:)?|max(?:imum)?(?: \w+)?(?: of| is|:)?|exceeds) ?\(?(\d[\d,.]*) ?(bytes|MiB|MB)\b|max bytes\D{0,30}(\d+)/i;
/** These can mention a size or an image too, and pass by themselves. */
const PASSING =
  /rate.?limit|usage limit|quota|too many requests|per min(?:ute)?\b|overloaded|status:? (?:401|402|429)\b/i;

type Rule = {
  defect: Defect;
  isSeenIn(history: History): boolean;
  reportedAs: RegExp[];
  /** Undefined if the history has nothing that this could remove. A defect that was only seen has no `report`. */
  cure(history: History, report?: string): Cures | undefined;
  /** Another model of the same provider may well take it. */
  dependsOnModel?: true;
};

/** Every copy is fitted to the window, is on the selected provider, and has neither a malformed call nor a bad id. */
const ANY_COPY: Cures = {};

function hasMedia({ size }: History): boolean {
  return size.media !== undefined;
}

function hasFlawedCalls({ size }: History): boolean {
  return Boolean(size.malformedCalls || size.mendableCalls);
}

function hasBadIds({ size }: History): boolean {
  return Boolean(size.badIds);
}

function withoutPrivateContent({ hasPrivateContent }: History): Cures | undefined {
  return hasPrivateContent ? { dropReasoning: true } : undefined;
}

function withoutImages(history: History): Cures | undefined {
  return hasMedia(history) ? { dropImages: true } : undefined;
}

function withoutCalls({ size }: History): Cures | undefined {
  return size.tools > 0 ? { dropCalls: true } : undefined;
}

function numberIn(digits: string): number {
  return Number(digits.replaceAll(",", ""));
}

/** With less than this, a request is mostly Codex's instructions, and is not too large for any service. */
function isSmall({ tokens, size }: History): boolean {
  return tokens < 2 * OVERHEAD_TOKENS && !size.media;
}

/** In the bridge's own count, where the report also says how many tokens the service has counted. */
function statedTokenLimit(report: string, tokens: number): number | undefined {
  const digits = STATED_TOKENS.exec(report)?.[1];
  if (digits === undefined) return undefined;
  const limit = numberIn(digits);
  const numbers = (report.match(/\b\d[\d,]{3,}\b/g) ?? []).map(numberIn);
  const counted = numbers.find((each) => each > limit && each < MOST_MISCOUNT * tokens) ?? tokens;
  return Math.floor(limit * Math.min(1, tokens / counted));
}

function fewerTokens(history: History, report = ""): Cures | undefined {
  const { tokens, spokenTokens, window } = history;
  const stated = statedTokenLimit(report, tokens);
  if (stated !== undefined && stated < tokens) return { tokenLimit: stated };
  if (tokens > window.tokens) return ANY_COPY;
  if (isSmall(history)) return undefined;
  const guess = clamp(spokenTokens / FILLED_SHARE, GUESSED_SHARE.least * tokens, GUESSED_SHARE.most * tokens);
  return { tokenLimit: Math.floor(guess) };
}

function fewerBytes(history: History, report?: string): Cures | undefined {
  const { bytes } = history;
  if (report === undefined) return { byteLimit: USUAL_BYTE_LIMIT };
  if (isSmall(history)) return undefined;
  const [, withUnit, unit = "bytes", amount = withUnit] = STATED_BYTES.exec(report) ?? [];
  const stated = amount === undefined ? bytes : numberIn(amount) * (unit.toLowerCase() === "bytes" ? 1 : MIB);
  return { byteLimit: Math.floor(stated < bytes ? stated : GUESSED_SHARE.least * Math.min(bytes, USUAL_BYTE_LIMIT)) };
}

/** One thing at a time, beginning with what is refused most often and missed least. */
function nextSuspect(history: History): Cures | undefined {
  const isFlawed = hasFlawedCalls(history) || hasBadIds(history);
  return isFlawed ? ANY_COPY : (withoutPrivateContent(history) ?? withoutImages(history) ?? withoutCalls(history));
}

/** A report is of the first rule that it fits. */
export const RULES: Rule[] = [
  {
    defect: "other_provider",
    isSeenIn: ({ isOfOtherProvider }) => isOfOtherProvider,
    reportedAs: [/This chat uses model provider/],
    cure: () => ANY_COPY,
  },
  { defect: "unloadable", isSeenIn: ({ isUnloadable }) => isUnloadable, reportedAs: [], cure: () => ANY_COPY },
  {
    defect: "too_many_tokens",
    isSeenIn: ({ tokens, window }) => tokens > window.tokens,
    reportedAs: [
      /context[ _](?:window|length|size)|(?:prompt|input) (?:is )?too long|maximum prompt length|input length/i,
      /token limit|tokens exceed|too many (?:input )?tokens|exceeds the maximum number of tokens|上下文.{0,10}(?:超|过长)/i,
    ],
    cure: fewerTokens,
    dependsOnModel: true,
  },
  {
    defect: "too_many_bytes",
    isSeenIn: ({ bytes }) => bytes > USUAL_BYTE_LIMIT,
    reportedAs: [
      /status:? 413\b|(?:payload|entity|body|content|request|message)[ _](?:is )?too[ _](?:large|big)/i,
      /(?:body|payload|request) (?:size )?exceed|length limit exceeded|limit on max bytes/i,
    ],
    cure: fewerBytes,
  },
  {
    defect: "encrypted",
    isSeenIn: ({ isOfOtherAccount, hasPrivateContent }) => isOfOtherAccount && hasPrivateContent,
    reportedAs: [
      /encrypted|decrypt|thought[ _]signature|created under a different/i,
      /without its required|Item with id .{0,200} not found|input\[\d+\]\.content'?: array too long/i,
    ],
    cure: withoutPrivateContent,
  },
  {
    defect: "images",
    isSeenIn: (history) => !history.window.takesImages && hasMedia(history),
    reportedAs: [
      /image_url|input_(?:image|audio)|(?:image|audio) (?:inputs?|data|content|attachment)|valid image|图片|图像/i,
      /(?:support|accept|allow|too many)\w* .{0,20}(?:images?\b(?! generation)|vision)|multi-?modal|text[- ]only/i,
      /\b(?:images?|vision) (?:is |are )?not (?:supported|allowed|enabled)/i,
    ],
    cure: withoutImages,
    dependsOnModel: true,
  },
  {
    defect: "ids",
    isSeenIn: hasBadIds,
    reportedAs: [
      /input\[\d+\]\.(?:call_)?id\b|Duplicate (?:item|(?:tool[ _])?call)|(?:invalid|empty) .{0,12}call[ _]id/i,
    ],
    // The repeat may lie further back than the reader looks.
    cure: () => undefined,
  },
  {
    defect: "calls",
    isSeenIn: hasFlawedCalls,
    reportedAs: [
      /input\[\d+\]\.(?:name|namespace|arguments|action)\b|No tool (?:call|output) found|Duplicate tool output/i,
      /tool_calls|tool_call_id|tool_use|function\.arguments|(?:tool|function)[ _-]call.{0,40}(?:arguments|name)/i,
      /arguments.{0,60}(?:valid JSON|JSON (?:format|object))|invalid function arguments/i,
    ],
    cure: (history) => (hasFlawedCalls(history) || hasBadIds(history) ? ANY_COPY : withoutCalls(history)),
  },
  {
    defect: "unexplained",
    isSeenIn: () => false,
    reportedAs: [/\b(?:input|messages)(?:\[\d+\]|\.\d+\.)/],
    cure: nextSuspect,
  },
];

/** Another provider, and a file that Codex cannot load, are blockers too, and are told as those. */
export function isBlocker(defect: Defect): boolean {
  return defect === "other_provider" || defect === "unloadable";
}

export function ruleFor(defect: Defect): Rule {
  return RULES.find((rule) => rule.defect === defect) as Rule;
}

/** Undefined for an error that is not about the history, such as a rate limit or a lost connection. */
export function defectReportedIn(report: string): Defect | undefined {
  // A relay's address can hold any word.
  const words = report.replace(/\b(?:http|ws)s?:\/\/\S+/g, "");
  if (PASSING.test(words)) return undefined;
  return RULES.find(({ reportedAs }) => reportedAs.some((pattern) => pattern.test(words)))?.defect;
}
