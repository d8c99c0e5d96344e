import { resolve } from "../resolver/resolve.ts";
import type { Subject } from "../resolver/subject.ts";
import { summaryOf } from "../rollouts/read-rollout.ts";
import type { Relevance } from "../rollouts/relevance.ts";
import type { RolloutIndex } from "../rollouts/rollout-index.ts";
import { shortHash } from "../shared/ids.ts";
import type { NativeSession } from "../shared/native-session.ts";
import type { Resolution } from "../shared/resolution.ts";
import type { IndexCache } from "../store/index-cache.ts";
import type { Ledger } from "./ledger.ts";

/** `resolvedAt` is when the chain was first found to be what it is now. */
export type Resolutions = Map<string, Resolution & { resolvedAt: number }>;

type Inputs = { subjects: (Subject & { digest: string })[]; ledger: Ledger; index: RolloutIndex; relevance: Relevance };

function sessionsFor({ ledger, index, relevance }: Inputs): NativeSession[] {
  const sessions: NativeSession[] = [];
  for (const { threadId: id, reading } of index.complete()) {
    const { header, turns: all } = summaryOf(reading);
    if (header.isDerived || ledger.capturedIds.has(id) || !all.some((turn) => relevance.hasAny(turn.prompts))) continue;
    const turns = all
      .slice(0, ledger.takeoverEnds.get(id)?.turns)
      .map(({ prompts, time, replies, callIds, isCutShort }) => ({ prompts, time, replies, callIds, isCutShort }));
    sessions.push({ id, cwd: header.cwd, source: header.source, model: all[0]?.model ?? null, turns });
  }
  return sessions;
}

/** Runs the resolver only if something that it looks at has changed since any bridge last did. */
export function resolveWithCache(cache: IndexCache, inputs: Inputs): Resolutions {
  const { subjects, ledger } = inputs;
  const subjectStates = subjects.map(({ digest, workspaces, pinned }) => [digest, workspaces, pinned]);
  const key = shortHash(
    JSON.stringify([cache.generation, subjectStates, [...ledger.capturedIds], [...ledger.takeoverEnds]]),
    32,
  );
  const stored = JSON.parse(cache.note("resolutions") ?? "{}") as { key?: string; entries?: [string, never][] };
  const earlier: Resolutions = new Map(stored.entries);
  if (stored.key === key) return earlier;
  const chainOf = (resolution: Resolution | undefined): string | undefined =>
    resolution?.links.map((link) => link.id).join();
  const resolutions: Resolutions = new Map();
  for (const [id, resolution] of resolve(subjects, sessionsFor(inputs))) {
    const before = earlier.get(id);
    resolutions.set(id, {
      ...resolution,
      resolvedAt: before && chainOf(before) === chainOf(resolution) ? before.resolvedAt : Date.now(),
    });
  }
  cache.setNote("resolutions", JSON.stringify({ key, entries: [...resolutions] }));
  return resolutions;
}
