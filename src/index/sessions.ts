// The sessions that the resolver is given. One is read whole only once a conversation's lookup has found it.
import { summaryOf } from "../rollouts/reading.ts";
import type { RolloutSummary } from "../rollouts/summary.ts";
import { mayBeLegacySource, type NativeSession, type NativeTurn } from "../shared/native-session.ts";
import { type SessionStanding, standingOf } from "../store/decisions.ts";
import { readThoroughly } from "./readings.ts";
import type { Work } from "./work.ts";

function nativeSessionOf(id: string, summary: RolloutSummary, standing: SessionStanding): NativeSession | undefined {
  const { header, turns, opening } = summary;
  if (standing.isCaptured || header.isDerived) return undefined;
  // The legacy runtime cannot come back to a session that was taken over. An ACP host can.
  const legacyTurns: NativeTurn[] = turns
    .slice(0, mayBeLegacySource(header.source) ? standing.takeoverEnd?.turns : undefined)
    .map(({ prompts, time, replies, callIds, isCutShort }) => ({ prompts, time, replies, callIds, isCutShort }));
  if (legacyTurns[0]) legacyTurns[0].innerKeys = opening?.innerKeys;
  return { id, cwd: header.cwd, source: header.source, model: turns[0]?.model ?? null, turns: legacyTurns };
}

/** Undefined if it is gone, or cannot be a host's. */
export async function readSession(work: Work, id: string): Promise<NativeSession | undefined> {
  const rollout = await readThoroughly(work, id);
  return (
    rollout && nativeSessionOf(id, summaryOf(rollout.reading), await work.store.read((sql) => standingOf(sql, id)))
  );
}
