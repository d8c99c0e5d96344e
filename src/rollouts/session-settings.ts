import type { SplitLine } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import type { RecordedModels } from "../shared/model-offer.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import { isStandIn, STAND_IN_FOLDERS } from "../shared/stand-in.ts";
import { decodeLineHead, LINE_HEAD_PATTERNS } from "./line-patterns.ts";
import { parseRolloutHeader } from "./parse-header.ts";
import { parseRecordedPolicy } from "./parse-policy.ts";
import { findCurrentRolloutPath } from "./read-rollout.ts";
import { type FileStamp, isSameStamp, readFileStamp } from "./rollout-files.ts";
import { scanLines } from "./rollout-lines.ts";

/** What Codex last recorded of a session's settings. A policy is null if its record cannot be read. */
export type SessionSettings = {
  /** The policy of the last turn that did not run in a stand-in. Undefined if no such turn has recorded one. */
  lastTurn: Policy | null | undefined;
  models: RecordedModels;
  /** The model in the newest record of settings, whether that is a turn's or the thread's. */
  threadModel: string | null;
  threadEffort: string | null;
  /** The size of the last request and its answer, by which Codex decides whether to summarise. */
  lastTokens: number;
  /** The policy in the newest record of settings. Codex uses it for any turn that brings no policy of its own. */
  thread: Policy | null;
  /** False if the record is too old for Codex to restore, so that its configuration takes the place of `thread`. */
  isRestorable: boolean;
  /** A goal has been set in the session at some time. */
  hasHadGoal: boolean;
};

function parseLinePayload(line: Buffer | undefined): Fields {
  return fieldsOf(fieldsOf(parseJson(line?.toString() ?? "")).payload);
}

function parseLinePolicy(line: Buffer | undefined): Policy | null {
  const payload = parseLinePayload(line);
  return parseRecordedPolicy(payload.thread_settings ?? payload);
}

function stringFieldOf(fields: unknown, name: string): string | null {
  const value = fieldsOf(fields)[name];
  return typeof value === "string" ? value : null;
}

function reasoningEffortOf(settings: unknown): string | null {
  const inMode = fieldsOf(fieldsOf(settings).collaboration_mode).settings;
  return stringFieldOf(inMode, "reasoning_effort") ?? stringFieldOf(settings, "effort");
}

function parseLineTokenCount(line: Buffer | undefined): number {
  return Number(fieldsOf(fieldsOf(parseLinePayload(line).info).last_token_usage).total_tokens ?? 0);
}

/**
 * A turn in a stand-in was read-only for want of a folder, so its policy says nothing of what the conversation may do.
 */
function ranInStandIn(turnLine: Buffer): boolean {
  return turnLine.includes(STAND_IN_FOLDERS) && isStandIn(parseLinePolicy(turnLine)?.cwd);
}

/** Keeps the last line of each kind and parses only those, however long the rollout is. */
async function scanSessionSettings(path: string | undefined): Promise<SessionSettings> {
  let turnLine: Buffer | undefined;
  let policyLine: Buffer | undefined;
  let newestLine: Buffer | undefined;
  let countLine: Buffer | undefined;
  let hasHadGoal = false;
  let hasSummary = false;
  let isCopy: boolean | undefined;
  const visit = (line: SplitLine): boolean => {
    isCopy ??= parseRolloutHeader(line).isStitch;
    if (!Buffer.isBuffer(line)) return true;
    const head = decodeLineHead(line);
    if (LINE_HEAD_PATTERNS.turnSettings.test(head)) {
      turnLine = line;
      newestLine = line;
      if (!ranInStandIn(line)) policyLine = line;
    }
    if (LINE_HEAD_PATTERNS.threadSettings.test(head)) newestLine = line;
    if (LINE_HEAD_PATTERNS.tokenCount.test(head)) countLine = line;
    hasSummary ||= LINE_HEAD_PATTERNS.summary.test(head);
    hasHadGoal ||= LINE_HEAD_PATTERNS.goal.test(head);
    return true;
  };
  const unfinished = path && (await scanLines([{ path }], { visit }));
  if (unfinished) visit(unfinished);
  const isRestorable = newestLine?.includes('"permission_profile"') ?? false;
  const [turn, newest] = [parseLinePayload(turnLine), parseLinePayload(newestLine)];
  const threadSettings = newest.thread_settings ?? newest;
  const threadModel = stringFieldOf(threadSettings, "model");
  return {
    lastTurn: policyLine && parseLinePolicy(policyLine),
    models: {
      saved: isCopy ? threadModel : null,
      lastTurn: stringFieldOf(turn, "model"),
      lastEffort: reasoningEffortOf(turn),
      lastCompHash: stringFieldOf(turn, "comp_hash"),
      hasSummary,
    },
    threadModel,
    threadEffort: reasoningEffortOf(threadSettings),
    lastTokens: parseLineTokenCount(countLine),
    thread: parseLinePolicy(newestLine),
    isRestorable,
    hasHadGoal,
  };
}

/** The last scan is cached, because loading one session asks for its settings several times. */
let lastSettingsScan: { path: string; stamp: FileStamp; settings: SessionSettings } | undefined;

/** Reads a session's settings from its rollout. A session that has no rollout gets empty settings. */
export async function readSessionSettings(codexHome: string, threadId: string): Promise<SessionSettings> {
  const path = await findCurrentRolloutPath(codexHome, threadId);
  if (!path) return scanSessionSettings(undefined);
  const stamp = readFileStamp(path);
  if (lastSettingsScan?.path === path && isSameStamp(lastSettingsScan.stamp, stamp)) return lastSettingsScan.settings;
  const settings = await scanSessionSettings(path);
  lastSettingsScan = { path, stamp, settings };
  return settings;
}
