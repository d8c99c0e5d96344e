// Reads a rollout that no host holds as a conversation with a chain of one. That needs no resolver, and a worker can do
// it.
import { rolloutToChainLink } from "../migration/chain.ts";
import { readRollout } from "../rollouts/read-rollout.ts";
import { summaryOfReading } from "../rollouts/reading.ts";
import type { RolloutFile } from "../rollouts/rollout-files.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import type { Resolution } from "../shared/resolution.ts";
import { HOSTLESS_SOURCE, ORDINARY_SESSION_SOURCE } from "../sources/codex/own-sources.ts";
import { toHostConversation } from "../sources/conversation-ids.ts";
import { deriveHostTitle, type OutlineTurn } from "../sources/outline.ts";
import { loadInheritedLosses } from "./fork-losses.ts";
import type { ConversationFacts, ConversationFindings } from "./row-types.ts";

/**
 * `hash` stands for the state of the file when the job was made, and tells later whether the rows are still current.
 */
export type LoneSessionJob = { source: string; file: RolloutFile; modifiedAt: number; hash: string };

/** `findings` is JSON. It is complete unless the conversation has gone on in a copy or an added chat. */
export type LoneSession = { facts: ConversationFacts; turns: Pick<OutlineTurn, "prompt" | "time">[]; findings: string };

const NO_LATER_SESSIONS = { stitches: [], inForceId: null, released: [], vanished: [], addedChats: [] };

/** The resolution of a conversation with no host: its turns are the first ones of its own rollout. */
export function resolveToOwnRollout(id: string, turns: LoneSession["turns"]): Resolution {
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
function listLoneLegacyTurns({ turns, resumedAfter }: RolloutSummary, source: string): LoneSession["turns"] {
  if (source !== HOSTLESS_SOURCE) return [];
  const own = resumedAfter ? turns.slice(0, resumedAfter) : turns;
  return own.map(({ prompts: [prompt = ""], time }) => ({ prompt, time }));
}

function toLoneSessionFacts(
  { source, file, modifiedAt }: LoneSessionJob,
  summary: RolloutSummary,
  hostTurns: number,
): ConversationFacts {
  const { header, turns, opening } = summary;
  // Any app can go on with an ordinary session in another folder than the one in its header.
  const latestFolder = source === ORDINARY_SESSION_SOURCE ? turns.at(-1)?.policy?.cwd : undefined;
  const chat = {
    sourceId: file.threadId,
    title: opening?.words ?? "",
    cwd: latestFolder ?? header.cwd ?? "",
    model: turns.at(-1)?.model ?? null,
    // Rollouts of the earliest format have no times in them.
    createdAt: turns[0]?.time ?? modifiedAt,
    updatedAt: turns.at(-1)?.time ?? modifiedAt,
  };
  const conversation = toHostConversation({ ...chat, opening: [], turns: [] }, source, source);
  const { conversationId, origin } = conversation;
  return { ...chat, conversationId, source, origin, title: deriveHostTitle(conversation), hostTurns };
}

/**
 * Undefined if the rollout has no turn, or cannot be read. A failure is reported when the file's record is next made.
 */
export async function readLoneSession(job: LoneSessionJob, codexHome: string): Promise<LoneSession | undefined> {
  const { source, file } = job;
  const reading = await readRollout(file.path, codexHome, { isThorough: true }).catch(() => undefined);
  if (!reading) return undefined;
  const summary = summaryOfReading(reading);
  const [first] = summary.turns;
  if (!first) return undefined;
  const turns = listLoneLegacyTurns(summary, source);
  const situation = {
    isTaken: false,
    laterFrom: turns.length,
    migratedAfter: null,
    migratedAt: null,
    answersOf: () => [],
  };
  const resolution = { ...resolveToOwnRollout(file.threadId, turns), resolvedAt: first.time ?? 0 };
  const links = resolution.links.map((link) => rolloutToChainLink(link, { file, reading }, situation));
  const chain = await Promise.all(links.map((link) => loadInheritedLosses(link, codexHome)));
  const findings = JSON.stringify({ resolution, chain, ...NO_LATER_SESSIONS } satisfies ConversationFindings);
  return { facts: toLoneSessionFacts(job, summary, turns.length), turns, findings };
}
