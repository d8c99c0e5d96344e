import { blockersSince } from "../migration/blockers.ts";
import { laterTurnsOf } from "../migration/chain.ts";
import { toMigration } from "../migration/describe.ts";
import { type Plan, planMigration, type Situation } from "../migration/plan.ts";
import type { Conversation, Status } from "../protocol/schemas.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import { clip } from "../shared/wording.ts";
import { promptImprint } from "../sources/prompts.ts";
import { capturedIdsOf, migrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Row } from "./rows.ts";
import type { RowSituation } from "./situation.ts";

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
      firstWords: promptImprint(decisions.turns.find((turn) => turn.nativeId === id)?.prompt ?? ""),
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

/** The row can be a moment behind the record, and then knows nothing of its session yet. */
function blockersOfMigrated(record: MigrationRecord, situation: RowSituation): Conversation["blockers"] {
  const { session, settings, chain, stitches } = situation;
  return session?.id === record.sessionId ? blockersSince(session, settings, chain.length + stitches.length > 0) : [];
}

/** While a migration is in force, the turns made in its session are codex-acp's to count. */
function turnsOf(
  { chain, legacyTurns }: Situation,
  plan: Plan | undefined,
  record?: MigrationRecord,
): Conversation["turns"] {
  const last = chain.at(-1);
  const inContext = (last?.turnsInContext ?? 0) + (last && plan ? laterTurnsOf(last).length : 0);
  const carriedOver = record ? record.turns.total - record.legacyTurns : 0;
  return { total: plan?.turns.total ?? legacyTurns.length + carriedOver, inContext };
}

/** The public snapshot of a conversation. */
export function viewOf(row: Row, situation: RowSituation): Conversation {
  const { facts, decisions } = row;
  const { conversationId, source, sourceId } = facts;
  const { chain } = situation;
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
    turns: turnsOf(situation, plan, record),
    confidence,
    candidates,
    rejected: decisions.rejected,
    blockers: record ? blockersOfMigrated(record, situation) : (plan?.blockers ?? []),
    expectedFidelity: plan?.fidelity ?? null,
    expectedLosses: plan?.losses ?? [],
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
