import { toMigration } from "../migration/describe.ts";
import { type Plan, planMigration, type Situation } from "../migration/plan.ts";
import type { Conversation, Status } from "../protocol/schemas.ts";
import type { Outline } from "../shared/outline.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import { clip } from "../shared/wording.ts";
import type { Ledger } from "./ledger.ts";
import type { Resolutions } from "./resolutions.ts";

const FIRST_WORDS_CHARS = 80;

function isoTime(time: number): string {
  return new Date(time).toISOString();
}

function candidatesOf(
  found: ReturnType<Resolutions["get"]>,
  { chain }: Situation,
  ledger: Ledger,
  outline: Outline,
): Conversation["candidates"] {
  const turns = ledger.turnsOf(outline.conversationId);
  const captured = chain
    .filter((link) => ledger.capturedIds.has(link.id))
    .map(({ id, startedAt, held }) => ({
      id,
      confidence: 1,
      evidence: ["The bridge captured this id from the legacy runtime as the session began"],
      startedAt,
      firstWords: turns.find((turn) => turn.nativeId === id)?.sketch ?? "",
      hostTurns: held.map(({ turn }) => turn),
    }));
  return [...captured, ...(found?.candidates ?? [])].map(
    ({ id, confidence, evidence, startedAt, firstWords, hostTurns }) => ({
      id,
      confidence,
      evidence,
      startedAt: startedAt === null ? null : isoTime(startedAt),
      firstWords: clip(sketchHead(firstWords), FIRST_WORDS_CHARS),
      holdsTurns: hostTurns.map((turn) => turn + 1),
    }),
  );
}

function legacyStatusOf(plan: Plan | undefined, isContested: boolean): Status {
  if (!plan) return isContested ? "ambiguous" : "missing";
  return plan.blockers.length > 0 ? "resolved" : "ready_for_migration";
}

/** The public snapshot of a conversation. */
export function viewOf(outline: Outline, situation: Situation, ledger: Ledger, resolutions: Resolutions): Conversation {
  const { conversationId, source, sourceId } = outline;
  const { chain, totalTurns } = situation;
  const found = resolutions.get(conversationId);
  const bridgeTurns = ledger.turnsOf(conversationId);
  const record = ledger.activeMigrationOf(conversationId);
  const plan = record ? undefined : planMigration(situation);
  const last = chain.at(-1);
  const status = record ? "migrated" : legacyStatusOf(plan, found?.isContested ?? false);
  const isOnlyCaptured = chain.length > 0 && chain.every((link) => ledger.capturedIds.has(link.id));
  const confidence = isOnlyCaptured ? 1 : status === "missing" ? 0 : (found?.confidence ?? 0);
  const candidates = candidatesOf(found, situation, ledger, outline);
  const sessions = chain.map(({ id, turns }) => ({ id, turns }));
  const capturedAt = bridgeTurns.find((turn) => turn.nativeId === last?.id)?.time;
  return {
    conversationId,
    source,
    sourceId,
    title: ledger.titles.get(conversationId) ?? outline.title,
    cwd: record?.cwd ?? outline.cwd,
    updatedAt: isoTime(Math.max(outline.updatedAt ?? outline.createdAt ?? 0, bridgeTurns.at(-1)?.time ?? 0)),
    status,
    nativeSessionId: last?.id ?? null,
    sessions,
    turns: { total: totalTurns, inContext: last?.turns ?? 0 },
    confidence,
    candidates,
    blockers: plan?.blockers ?? [],
    expectedFidelity: plan?.fidelity ?? null,
    migration: record ? toMigration(record) : null,
    extra: {
      legacyCodexRuntimeSessionId: last?.id ?? null,
      legacyCodexSessionResolveStatus: status,
      legacyCodexSessionResolvedAt: last ? (capturedAt ?? found?.resolvedAt ?? null) : null,
      legacyCodexSessionMatchMeta: {
        confidence,
        chain: sessions.map(({ id }) => id),
        evidence: candidates.find(({ id }) => id === last?.id)?.evidence ?? [],
      },
      legacyCodexMigrationReady: status === "ready_for_migration",
    },
  };
}
