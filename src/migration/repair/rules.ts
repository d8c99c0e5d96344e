// The one table of what keeps a session from being continued: how each defect shows beforehand, how it is reported, and
// what cures it. docs/repairing.md has the same table for users.
import { clamp } from "es-toolkit";
import type { Defect } from "../../protocol/schemas.ts";
import type { Cures } from "../../store/migrations.ts";
import { OVERHEAD_TOKENS } from "../fit-window.ts";
import type { MeasuredHistory } from "./history.ts";

const MIB = 2 ** 20;
/** Services publish no limit on the bytes of a request, but many relays have this one. */
const USUAL_BYTE_LIMIT = 20 * MIB;
/**
 * Where a refusal states no limit, the limit is guessed at a share of what was refused. The guess goes above `least`
 * only as far as it takes to keep every prompt and answer.
 */
const GUESSED_SHARE = { least: 0.5, most: 0.75 };
/** The share of a limit that a history can fill without being shortened. */
const FILLED_SHARE = 0.8;

/** A number in a report is not the service's count of this history if it is this many times the bridge's estimate. */
const MOST_MISCOUNT = 4;

const STATED_TOKENS =
  /(?:maximum(?: context| prompt)? length (?:is|of)|token limit:?|configured limit of|tokens allowed \(|input length should be \[1,|available context size \(|tokens? >) ?(\d[\d,]{3,})/i;
const STATED_BYTES =
  /(?:>|limit(?: of| is|:)?|max(?:imum)?(?: \w+)?(?: of| is|:)?|exceeds) ?\(?(\d[\d,.]*) ?(bytes|MiB|MB)\b|max bytes\D{0,30}(\d+)/i;
/** Errors that pass by themselves. They are ruled out first, because they can mention a size or an image too. */
const TRANSIENT_ERROR =
  /rate.?limit|usage limit|quota|too many requests|per min(?:ute)?\b|overloaded|status:? (?:401|402|429)\b/i;

type DefectRule = {
  defect: Defect;
  isSeenIn(history: MeasuredHistory): boolean;
  reportedAs: RegExp[];
  /**
   * Gives undefined if the history has nothing that the cure could remove. A defect that was only seen has no `report`.
   */
  cure(history: MeasuredHistory, report?: string): Cures | undefined;
  /** Another model of the same provider may well accept the history. */
  dependsOnModel?: true;
};

/**
 * The cure that any copy is: every copy fits the window, is on the selected provider, and has neither a malformed call
 * nor a bad id.
 */
const ANY_COPY: Cures = {};

function historyHasMedia({ size }: MeasuredHistory): boolean {
  return size.media !== undefined;
}

function hasFlawedCalls({ size }: MeasuredHistory): boolean {
  return Boolean(size.malformedCalls || size.mendableCalls);
}

function hasBadIds({ size }: MeasuredHistory): boolean {
  return Boolean(size.badIds);
}

function cureByDroppingReasoning({ hasPrivateContent }: MeasuredHistory): Cures | undefined {
  return hasPrivateContent ? { dropReasoning: true } : undefined;
}

function cureByDroppingImages(history: MeasuredHistory): Cures | undefined {
  return historyHasMedia(history) ? { dropImages: true } : undefined;
}

function cureByDroppingCalls({ size }: MeasuredHistory): Cures | undefined {
  return size.tools > 0 ? { dropCalls: true } : undefined;
}

function parseGroupedDigits(digits: string): number {
  return Number(digits.replaceAll(",", ""));
}

/** Whether a request would be mostly Codex's instructions, and so cannot be too large for any service. */
function isHistorySmall({ tokens, size }: MeasuredHistory): boolean {
  return tokens < 2 * OVERHEAD_TOKENS && !size.media;
}

/**
 * Finds the limit in tokens that a report states. If the report also says how many tokens the service has counted, the
 * limit is scaled down to the bridge's own way of counting.
 */
function statedTokenLimit(report: string, tokens: number): number | undefined {
  const digits = STATED_TOKENS.exec(report)?.[1];
  if (digits === undefined) return undefined;
  const limit = parseGroupedDigits(digits);
  const numbers = (report.match(/\b\d[\d,]{3,}\b/g) ?? []).map(parseGroupedDigits);
  const counted = numbers.find((each) => each > limit && each < MOST_MISCOUNT * tokens) ?? tokens;
  return Math.floor(limit * Math.min(1, tokens / counted));
}

function cureTooManyTokens(history: MeasuredHistory, report = ""): Cures | undefined {
  const { tokens, spokenTokens, window } = history;
  const stated = statedTokenLimit(report, tokens);
  if (stated !== undefined && stated < tokens) return { tokenLimit: stated };
  if (tokens > window.tokens) return ANY_COPY;
  if (isHistorySmall(history)) return undefined;
  const guess = clamp(spokenTokens / FILLED_SHARE, GUESSED_SHARE.least * tokens, GUESSED_SHARE.most * tokens);
  return { tokenLimit: Math.floor(guess) };
}

function statedByteLimit(report: string): number | undefined {
  const [, amountWithUnit, unit = "bytes", amountWithoutUnit] = STATED_BYTES.exec(report) ?? [];
  const amount = amountWithoutUnit ?? amountWithUnit;
  if (amount === undefined) return undefined;
  return parseGroupedDigits(amount) * (unit.toLowerCase() === "bytes" ? 1 : MIB);
}

function cureTooManyBytes(history: MeasuredHistory, report?: string): Cures | undefined {
  const { bytes } = history;
  if (report === undefined) return { byteLimit: USUAL_BYTE_LIMIT };
  if (isHistorySmall(history)) return undefined;
  const stated = statedByteLimit(report) ?? bytes;
  return { byteLimit: Math.floor(stated < bytes ? stated : GUESSED_SHARE.least * Math.min(bytes, USUAL_BYTE_LIMIT)) };
}

/** Cures an unexplained refusal by removing one thing at a time, first what is refused most often and missed least. */
function cureNextSuspect(history: MeasuredHistory): Cures | undefined {
  const isFlawed = hasFlawedCalls(history) || hasBadIds(history);
  return isFlawed
    ? ANY_COPY
    : (cureByDroppingReasoning(history) ?? cureByDroppingImages(history) ?? cureByDroppingCalls(history));
}

/** The order matters: a report belongs to the first rule whose pattern it matches. */
export const DEFECT_RULES: DefectRule[] = [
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
    cure: cureTooManyTokens,
    dependsOnModel: true,
  },
  {
    defect: "too_many_bytes",
    isSeenIn: ({ bytes }) => bytes > USUAL_BYTE_LIMIT,
    reportedAs: [
      /status:? 413\b|(?:payload|entity|body|content|request|message)[ _](?:is )?too[ _](?:large|big)/i,
      /(?:body|payload|request) (?:size )?exceed|length limit exceeded|limit on max bytes/i,
    ],
    cure: cureTooManyBytes,
  },
  {
    defect: "encrypted",
    isSeenIn: ({ isOfOtherAccount, hasPrivateContent }) => isOfOtherAccount && hasPrivateContent,
    reportedAs: [
      /encrypted|decrypt|thought[ _]signature|created under a different/i,
      /without its required|Item with id .{0,200} not found|input\[\d+\]\.content'?: array too long/i,
    ],
    cure: cureByDroppingReasoning,
  },
  {
    defect: "images",
    isSeenIn: (history) => !history.window.takesImages && historyHasMedia(history),
    reportedAs: [
      /image_url|input_(?:image|audio)|(?:image|audio) (?:inputs?|data|content|attachment)|valid image|图片|图像/i,
      /(?:support|accept|allow|too many)\w* .{0,20}(?:images?\b(?! generation)|vision)|multi-?modal|text[- ]only/i,
      /\b(?:images?|vision) (?:is |are )?not (?:supported|allowed|enabled)/i,
    ],
    cure: cureByDroppingImages,
    dependsOnModel: true,
  },
  {
    defect: "ids",
    isSeenIn: hasBadIds,
    reportedAs: [
      /input\[\d+\]\.(?:call_)?id\b|Duplicate (?:item|(?:tool[ _])?call)|(?:invalid|empty) .{0,12}call[ _]id/i,
    ],
    // A repeated id may lie further back than the rollout's reader looks, so a plain copy, which `chooseCure` tries
    // once, is the only cure.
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
    cure: (history) => (hasFlawedCalls(history) || hasBadIds(history) ? ANY_COPY : cureByDroppingCalls(history)),
  },
  {
    defect: "unexplained",
    isSeenIn: () => false,
    reportedAs: [/\b(?:input|messages)(?:\[\d+\]|\.\d+\.)/],
    cure: cureNextSuspect,
  },
];

/** Whether a defect is a blocker too, in which case the user is told of it as a blocker. */
export function isBlockingDefect(defect: Defect): boolean {
  return defect === "other_provider" || defect === "unloadable";
}

export function ruleForDefect(defect: Defect): DefectRule {
  return DEFECT_RULES.find((rule) => rule.defect === defect) as DefectRule;
}

/** Finds the defect that an error reports. Undefined if it is not about the history, such as a rate limit. */
export function findDefectInReport(report: string): Defect | undefined {
  // A relay's address can hold any word, so addresses are taken out first.
  const words = report.replace(/\b(?:http|ws)s?:\/\/\S+/g, "");
  if (TRANSIENT_ERROR.test(words)) return undefined;
  return DEFECT_RULES.find(({ reportedAs }) => reportedAs.some((pattern) => pattern.test(words)))?.defect;
}
