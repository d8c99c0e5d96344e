// Reads a rollout that no host holds as a conversation with a chain of one. That needs no resolver, and a worker can do
// it.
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

/**
 * `hash` stands for the state of the file when the job was made, and tells later whether the rows are still current.
 */
export type LoneJob = { source: string; file: RolloutFile; modifiedAt: number; hash: string };

/** `findings` is JSON. It is complete unless the conversation has gone on in a copy or an added chat. */
export type LoneSession = { facts: Facts; turns: Pick<OutlineTurn, "prompt" | "time">[]; findings: string };

const NO_LATER_SESSIONS = { stitches: [], inForceId: null, released: [], vanished: [], addedChats: [] };

/** The resolution of a conversation with no host: its turns are the first ones of its own rollout. */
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
 * A rollout's legacy turns are those from before a newer Codex resumed it. The rest count as made since, as in any
 * link. An ordinary session has no legacy turns, so none of its text is stored, and its user can roll any turn back.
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
    // Rollouts of the earliest format have no times in them.
    createdAt: turns[0]?.time ?? modifiedAt,
    updatedAt: turns.at(-1)?.time ?? modifiedAt,
  };
  const conversation = identified({ ...chat, opening: [], turns: [] }, source, source);
  const { conversationId, origin } = conversation;
  return { ...chat, conversationId, source, origin, title: titleOf(conversation), hostTurns };
}

/**
 * Undefined if the rollout has no turn, or cannot be read. A failure is reported when the file's record is next made.
 */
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
