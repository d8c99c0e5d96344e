// Reads the sessions that the resolver compares. A session is read whole only once a conversation's lookup has found
// it.
import { summaryOfReading } from "../rollouts/reading.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import { mayBeLegacySource, type NativeSession, type NativeTurn } from "../shared/native-session.ts";
import type { SessionDecisions } from "../store/decisions.ts";
import { readRolloutCached } from "./readings.ts";
import type { IndexServices } from "./services.ts";

function toComparableSession(
  id: string,
  { header, turns: all, opening, isMidTurn }: RolloutSummary,
  mostTurns?: number,
): NativeSession {
  const turns: NativeTurn[] = all
    .slice(0, mostTurns)
    .map(({ prompts, time, replies, callIds, isCutShort }) => ({ prompts, time, replies, callIds, isCutShort }));
  if (turns[0]) turns[0].innerKeys = opening?.innerKeys;
  const last = turns[all.length - 1];
  if (last && isMidTurn) last.breaksOff = true;
  return { id, cwd: header.cwd, source: header.source, model: all[0]?.model ?? null, turns };
}

/** Reads a session with all its turns, whoever ran them. Undefined if it is gone. */
export async function readAnySession(services: IndexServices, id: string): Promise<NativeSession | undefined> {
  const rollout = await readRolloutCached(services, id);
  return rollout && toComparableSession(id, summaryOfReading(rollout.reading));
}

/** Reads a session with only the turns that a host may have run. Undefined if it is gone, or cannot be a host's. */
export async function readClaimableSession(
  services: IndexServices,
  id: string,
  decisions: SessionDecisions,
): Promise<NativeSession | undefined> {
  if (decisions.isCaptured) return undefined;
  const rollout = await readRolloutCached(services, id);
  const summary = rollout && summaryOfReading(rollout.reading);
  if (!summary || summary.header.isDerived) return undefined;
  // The legacy runtime cannot come back to a session after a takeover, so later turns are cut off. An ACP host can.
  const mostTurns = mayBeLegacySource(summary.header.source) ? decisions.takeoverEnd?.turns : undefined;
  return toComparableSession(id, summary, mostTurns);
}
