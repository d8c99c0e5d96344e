// Builds the public `Conversation` that `status` prints and that clients are sent.
import { appNamed } from "../migration/apps/apps.ts";
import { blockersOfGoneSession } from "../migration/blockers.ts";
import { laterTurnsOf } from "../migration/chain.ts";
import { findHostChatId, toMigration } from "../migration/describe-migration.ts";
import { changesAnything, planMigration } from "../migration/plan.ts";
import { defectsAmong } from "../migration/repair/diagnosis.ts";
import { withSettingsOfRunningCodex } from "../migration/running-codex.ts";
import { planNewSession, planPresentSession, type SessionPlan } from "../migration/session-plan.ts";
import type { Situation } from "../migration/situation.ts";
import type { Conversation, Status } from "../protocol/schemas.ts";
import { clip } from "../shared/format-text.ts";
import type { Resolution } from "../shared/resolution.ts";
import { sketchHead } from "../shared/text-sketch.ts";
import { isOrdinarySession } from "../sources/hosts.ts";
import { promptImprint } from "../sources/prompts.ts";
import { listCapturedIds } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { ConversationRow } from "./rows.ts";

const FIRST_WORDS_CHARS = 80;

function formatIsoTime(time: number): string {
  return new Date(time).toISOString();
}

/**
 * The resolver's candidates. An ordinary session has no legacy turn, so its start and first words come from its own
 * link.
 */
function listResolvedCandidates(
  { facts, findings }: ConversationRow,
  { chain: [own] }: Situation,
): Resolution["candidates"] {
  const found = findings?.resolution.candidates ?? [];
  if (!isOrdinarySession(facts) || !own) return found;
  const firstWords = own.liveTurns[0]?.prompts?.[0] ?? facts.title;
  return found.map((candidate) => ({ ...candidate, startedAt: own.startedAt, firstWords }));
}

/** The sessions whose ids the bridge has captured, and then those that the resolver has found. */
function toPublicCandidates(row: ConversationRow, situation: Situation): Conversation["candidates"] {
  const { decisions } = row;
  const { chain } = situation;
  const capturedIds = listCapturedIds(decisions);
  const captured = chain
    .filter((link) => capturedIds.includes(link.id))
    .map(({ id, startedAt, held }) => ({
      id,
      confidence: 1,
      evidence: ["The bridge captured this id as the session began"],
      startedAt,
      firstWords: promptImprint(decisions.turns.find((turn) => turn.nativeId === id)?.prompt ?? ""),
      hostTurns: held.map(({ turn }) => turn),
    }));
  return [...captured, ...listResolvedCandidates(row, situation)].map(
    ({ id, confidence, evidence, startedAt, firstWords, hostTurns }) => ({
      id,
      confidence,
      evidence,
      startedAt: startedAt === null ? null : formatIsoTime(startedAt),
      firstWords: clip(sketchHead(firstWords), FIRST_WORDS_CHARS),
      holdsTurns: hostTurns.map((turn) => turn + 1),
    }),
  );
}

function decideStatus({ inForce, isContested }: Situation, plan: SessionPlan | undefined): Status {
  if (inForce) return "migrated";
  if (!plan) return isContested ? "ambiguous" : "missing";
  return plan.blockers.length > 0 ? "resolved" : "ready_for_migration";
}

/** How sure the bridge is of the chain, from 0 to 1. A session whose id the bridge captured itself is certain. */
function rateConfidence({ decisions, findings }: ConversationRow, chain: Situation["chain"], status: Status): number {
  const capturedIds = listCapturedIds(decisions);
  const isOnlyCaptured = chain.length > 0 && chain.every((link) => capturedIds.includes(link.id));
  if (isOnlyCaptured) return 1;
  if (status === "missing") return 0;
  return findings?.resolution.confidence ?? 0;
}

type MigratedSessionState = Pick<SessionPlan, "fidelity" | "turns" | "losses" | "blockers" | "findings">;

/**
 * What the migrated session holds at present, and what it lacks. If the index's row is still from before the migration,
 * that has only just been made, and its record is used.
 */
function assessMigratedSession(
  { findings }: ConversationRow,
  situation: Situation,
  record: MigrationRecord,
): MigratedSessionState {
  const present = planPresentSession(withSettingsOfRunningCodex(situation));
  if (present) return present;
  if (findings?.inForceId !== record.sessionId) return { ...record, blockers: [], findings: [] };
  const remade = planNewSession(situation);
  return {
    fidelity: "partial",
    turns: { total: Math.max(remade?.turns.total ?? situation.legacyTurns.length, record.turns.total), inContext: 0 },
    losses: [{ reason: "damaged", message: "The session that it was migrated to is gone." }],
    blockers: blockersOfGoneSession(record.sessionId, remade !== undefined),
    findings: [],
  };
}

/** For each app that was given the conversation, whether its chat is current, behind or removed. */
function describeAppStates(situation: Situation): Conversation["apps"] {
  return situation.apps.flatMap(({ app, chats, placedId, removal }): Conversation["apps"] => {
    const id = appNamed(app).listsSessions ? placedId : (chats[0]?.id ?? placedId);
    if (id === undefined) return [];
    if (removal) return [{ app, id, state: "removed" }];
    const plan = planMigration(situation, { into: app });
    const isBehind = "refusal" in plan || changesAnything(plan);
    return [{ app, id, state: isBehind ? "behind" : "current" }];
  });
}

export function toConversationView(row: ConversationRow, situation: Situation): Conversation {
  const { facts, decisions } = row;
  const { conversationId, source, sourceId } = facts;
  const { chain, inForce: record } = situation;
  const found = row.findings?.resolution;
  const bridgeTurns = decisions.turns;
  const plan = record ? undefined : planNewSession(situation);
  const present = record && assessMigratedSession(row, situation, record);
  const presentOrPlanned = present ?? plan;
  const last = chain.at(-1);
  const status = decideStatus(situation, plan);
  const hostConversationId = findHostChatId(situation.apps);
  const confidence = rateConfidence(row, chain, status);
  const candidates = toPublicCandidates(row, situation);
  const isSession = isOrdinarySession(facts);
  const sessions = chain.map(({ id, turns, liveTurns }) => ({ id, turns: isSession ? liveTurns.length : turns }));
  const lastSaidAt = isSession ? last?.liveTurns.at(-1)?.time : bridgeTurns.at(-1)?.time;
  const capturedAt = bridgeTurns.find((turn) => turn.nativeId === last?.id)?.time;
  return {
    conversationId,
    source,
    sourceId,
    title: situation.title,
    cwd: record?.cwd ?? facts.cwd,
    updatedAt: formatIsoTime(Math.max(facts.updatedAt ?? facts.createdAt ?? 0, lastSaidAt ?? 0)),
    status,
    nativeSessionId: last?.id ?? null,
    sessions,
    turns: {
      total: presentOrPlanned?.turns.total ?? situation.legacyTurns.length,
      inContext: last ? last.turnsInContext + laterTurnsOf(last).length : 0,
      ...(present?.turns.quoted && { quoted: present.turns.quoted }),
    },
    confidence,
    candidates,
    rejected: decisions.rejected,
    blockers: presentOrPlanned?.blockers ?? [],
    defects: defectsAmong(presentOrPlanned?.findings ?? []),
    expectedFidelity: plan?.fidelity ?? null,
    expectedLosses: plan?.losses ?? [],
    migration: record ? toMigration({ ...record, ...present, hostConversationId }) : null,
    apps: describeAppStates(situation),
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
