import type { Line } from "../rpc/line-splitter.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import type { RecordedModels } from "../shared/model-offer.ts";
import type { Policy } from "../shared/permissions/policy.ts";
import { isStandIn, STAND_IN_FOLDERS } from "../shared/stand-in.ts";
import { parseHeader } from "./header.ts";
import { HEADS, headOf } from "./line-marks.ts";
import { readPolicy } from "./read-policy.ts";
import { currentPathOf } from "./read-rollout.ts";
import { type FileStamp, isSameStamp, stampOf } from "./rollout-files.ts";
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

function payloadOf(line: Buffer | undefined): Fields {
  return fieldsOf(fieldsOf(parseJson(line?.toString() ?? "")).payload);
}

function policyIn(line: Buffer | undefined): Policy | null {
  const payload = payloadOf(line);
  return readPolicy(payload.thread_settings ?? payload);
}

function textIn(fields: unknown, name: string): string | null {
  const value = fieldsOf(fields)[name];
  return typeof value === "string" ? value : null;
}

function effortIn(settings: unknown): string | null {
  const inMode = fieldsOf(fieldsOf(settings).collaboration_mode).settings;
  return textIn(inMode, "reasoning_effort") ?? textIn(settings, "effort");
}

function tokensIn(line: Buffer | undefined): number {
  return Number(fieldsOf(fieldsOf(payloadOf(line).info).last_token_usage).total_tokens ?? 0);
}

/**
 * A turn in a stand-in was read-only for want of a folder, so its policy says nothing of what the conversation may do.
 */
function ranInStandIn(turnLine: Buffer): boolean {
  return turnLine.includes(STAND_IN_FOLDERS) && isStandIn(policyIn(turnLine)?.cwd);
}

/** Keeps the last line of each kind and parses only those, however long the rollout is. */
async function scanSettings(path: string | undefined): Promise<SessionSettings> {
  let turnLine: Buffer | undefined;
  let policyLine: Buffer | undefined;
  let newestLine: Buffer | undefined;
  let countLine: Buffer | undefined;
  let hasHadGoal = false;
  let hasSummary = false;
  let isCopy: boolean | undefined;
  const visit = (line: Line): boolean => {
    isCopy ??= parseHeader(line).isStitch;
    if (!Buffer.isBuffer(line)) return true;
    const head = headOf(line);
    if (HEADS.turnSettings.test(head)) {
      turnLine = line;
      newestLine = line;
      if (!ranInStandIn(line)) policyLine = line;
    }
    if (HEADS.threadSettings.test(head)) newestLine = line;
    if (HEADS.tokenCount.test(head)) countLine = line;
    hasSummary ||= HEADS.summary.test(head);
    hasHadGoal ||= HEADS.goal.test(head);
    return true;
  };
  const unfinished = path && (await scanLines([{ path }], { visit }));
  if (unfinished) visit(unfinished);
  const isRestorable = newestLine?.includes('"permission_profile"') ?? false;
  const [turn, newest] = [payloadOf(turnLine), payloadOf(newestLine)];
  const threadSettings = newest.thread_settings ?? newest;
  const threadModel = textIn(threadSettings, "model");
  return {
    lastTurn: policyLine && policyIn(policyLine),
    models: {
      saved: isCopy ? threadModel : null,
      lastTurn: textIn(turn, "model"),
      lastEffort: effortIn(turn),
      lastCompHash: textIn(turn, "comp_hash"),
      hasSummary,
    },
    threadModel,
    threadEffort: effortIn(threadSettings),
    lastTokens: tokensIn(countLine),
    thread: policyIn(newestLine),
    isRestorable,
    hasHadGoal,
  };
}

/** The last scan is cached, because loading one session asks for its settings several times. */
let lastScan: { path: string; stamp: FileStamp; settings: SessionSettings } | undefined;

/** Reads a session's settings from its rollout. A session that has no rollout gets empty settings. */
export async function readSessionSettings(codexHome: string, threadId: string): Promise<SessionSettings> {
  const path = await currentPathOf(codexHome, threadId);
  if (!path) return scanSettings(undefined);
  const stamp = stampOf(path);
  if (lastScan?.path === path && isSameStamp(lastScan.stamp, stamp)) return lastScan.settings;
  const settings = await scanSettings(path);
  lastScan = { path, stamp, settings };
  return settings;
}
