import { toMigration } from "../migration/describe.ts";
import { type Plan, planMigration, type Situation } from "../migration/plan.ts";
import type { Conversation, Status } from "../protocol/schemas.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import { clip } from "../shared/wording.ts";
import { promptSketch } from "../sources/prompts.ts";
import { capturedIdsOf, migrationInForce } from "../store/decisions.ts";
import type { Row } from "./rows.ts";

const FIRST_WORDS_CHARS = 80;

function isoTime(time: number): string {
  return new Date(time).toISOString();
}

function candidatesOf({ findings, decisions }: Row, { chain }: Situation): Conversation["candidates"] {
  const capturedIds = capturedIdsOf(decisions);
  const captured = chain
    .filter((link) => capturedIds.includes(link.id))
    .map(({ id, startedAt, held }) => ({
      id,
      confidence: 1,
      evidence: ["The bridge captured this id from the legacy runtime as the session began"],
      startedAt,
      firstWords: promptSketch(decisions.turns.find((turn) => turn.nativeId === id)?.prompt ?? ""),
      hostTurns: held.map(({ turn }) => turn),
    }));
  return [...captured, ...(findings?.resolution.candidates ?? [])].map(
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
export function viewOf(row: Row, situation: Situation): Conversation {
  const { facts, decisions } = row;
  const { conversationId, source, sourceId } = facts;
  const { chain, totalTurns } = situation;
  const found = row.findings?.resolution;
  const bridgeTurns = decisions.turns;
  const capturedIds = capturedIdsOf(decisions);
  const record = migrationInForce(decisions.migrations);
  const plan = record ? undefined : planMigration(situation);
  const last = chain.at(-1);
  const status = record ? "migrated" : legacyStatusOf(plan, found?.isContested ?? false);
  const isOnlyCaptured = chain.length > 0 && chain.every((link) => capturedIds.includes(link.id));
  const confidence = isOnlyCaptured ? 1 : status === "missing" ? 0 : (found?.confidence ?? 0);
  const candidates = candidatesOf(row, situation);
  const sessions = chain.map(({ id, turns }) => ({ id, turns }));
  const capturedAt = bridgeTurns.find((turn) => turn.nativeId === last?.id)?.time;
  return {
    conversationId,
    source,
    sourceId,
    title: decisions.title ?? facts.title,
    cwd: record?.cwd ?? facts.cwd,
    updatedAt: isoTime(Math.max(facts.updatedAt ?? facts.createdAt ?? 0, bridgeTurns.at(-1)?.time ?? 0)),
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
