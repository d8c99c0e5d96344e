// A rollout as a conversation with a chain of one. It needs no resolver.

import { chainLinkOf } from "../migration/chain.ts";
import { readRollout } from "../rollouts/read-rollout.ts";
import { summaryOf } from "../rollouts/reading.ts";
import type { RolloutFile } from "../rollouts/rollout-files.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import type { Resolution } from "../shared/resolution.ts";
import { HOSTLESS, SESSION } from "../sources/codex/own-sources.ts";
import { identified } from "../sources/conversation-ids.ts";
import { type OutlineTurn, titleOf } from "../sources/outline.ts";
import { withLossesOfFork } from "./fork-losses.ts";
import type { Facts, Findings } from "./row-types.ts";

/** `hash` stands for the file as it was when the job was made. */
export type LoneJob = { source: string; file: RolloutFile; modifiedAt: number; hash: string };

/** `findings` is JSON, and holds for as long as the conversation has not gone on in a copy or an app. */
export type LoneSession = { facts: Facts; turns: Pick<OutlineTurn, "prompt" | "time">[]; findings: string };

const NO_LATER_SESSIONS = { stitches: [], inForceId: null, released: [], vanished: [], addedChats: [] };

/** The conversation's turns are the rollout's first ones. */
export function ownResolution(id: string, turns: LoneSession["turns"]): Resolution {
  const hostTurns = turns.map((_, index) => index);
  const evidence = ["It is this session, which no host's conversation holds"];
  const [first] = turns;
  return {
    links: [{ id, pairs: hostTurns.map((turn) => [turn, turn]) }],
    isContested: false,
    isSampled: false,
    confidence: 1,
    candidates: [
      { id, confidence: 1, evidence, startedAt: first?.time ?? null, firstWords: first?.prompt ?? "", hostTurns },
    ],
  };
}

/**
 * Its legacy turns. What was said after a newer Codex resumed it counts as turns made since, as in any conversation's
 * link. An ordinary session has only those, so nothing of its text is stored, and its user can roll any turn back.
 */
function ownTurnsOf({ turns, resumedAfter }: RolloutSummary, source: string): LoneSession["turns"] {
  if (source !== HOSTLESS) return [];
  const own = resumedAfter ? turns.slice(0, resumedAfter) : turns;
  return own.map(({ prompts: [prompt = ""], time }) => ({ prompt, time }));
}

function factsOf({ source, file, modifiedAt }: LoneJob, summary: RolloutSummary, hostTurns: number): Facts {
  const { header, turns, opening } = summary;
  // Any app can go on with an ordinary session in another folder than the one in its header.
  const latestFolder = source === SESSION ? turns.at(-1)?.policy?.cwd : undefined;
  const chat = {
    sourceId: file.threadId,
    title: opening?.words ?? "",
    cwd: latestFolder ?? header.cwd ?? "",
    model: turns.at(-1)?.model ?? null,
    // The earliest files have no times in them.
    createdAt: turns[0]?.time ?? modifiedAt,
    updatedAt: turns.at(-1)?.time ?? modifiedAt,
  };
  const conversation = identified({ ...chat, opening: [], turns: [] }, source, source);
  const { conversationId, origin } = conversation;
  return { ...chat, conversationId, source, origin, title: titleOf(conversation), hostTurns };
}

/** Undefined if it has no turn, or cannot be read. The next look at its file reports why. */
export async function readLoneSession(job: LoneJob, codexHome: string): Promise<LoneSession | undefined> {
  const { source, file } = job;
  const reading = await readRollout(file.path, codexHome, { isThorough: true }).catch(() => undefined);
  if (!reading) return undefined;
  const summary = summaryOf(reading);
  const [first] = summary.turns;
  if (!first) return undefined;
  const turns = ownTurnsOf(summary, source);
  const situation = {
    isTaken: false,
    laterFrom: turns.length,
    migratedAfter: null,
    migratedAt: null,
    answersOf: () => [],
  };
  const resolution = { ...ownResolution(file.threadId, turns), resolvedAt: first.time ?? 0 };
  const links = resolution.links.map((link) => chainLinkOf(link, { file, reading }, situation));
  const chain = await Promise.all(links.map((link) => withLossesOfFork(link, codexHome)));
  const findings = JSON.stringify({ resolution, chain, ...NO_LATER_SESSIONS } satisfies Findings);
  return { facts: factsOf(job, summary, turns.length), turns, findings };
}
