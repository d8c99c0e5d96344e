// Codex summarises a session before it goes on with a model whose `compHash` differs from the last turn's, or whose
// window is too small. This file avoids that loss by going on in a copy, or else asks the user first.
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { windowFor } from "../../codex/settings.ts";
import { describeFidelity } from "../../migration/describe.ts";
import { readCodexSettings } from "../../operations/precedent.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { readSessionSettings } from "../../rollouts/session-settings.ts";
import { code } from "../../shared/markdown.ts";
import { compHashOf, hashesDiffer } from "../../shared/model-offer.ts";
import { CANCELLED, NOT_SENT, summaryRequest, YES } from "../messages.ts";
import { migrateHere } from "../session/change-route.ts";
import { migrationInForce } from "../session/route.ts";
import type { Settings } from "../session/thread-settings.ts";
import type { MigratedVisit } from "./lane.ts";
import { askUser, START_AGAIN } from "./lane.ts";
import { amendModels, type Chosen, modelOf } from "./migrated-model.ts";

/** The result of a turn that does not go ahead: it either ends with this answer, or starts again. */
export type Interruption = PromptResponse | typeof START_AGAIN;

const MIGRATE = "Send `/migrate` to go on in a copy that keeps the turns.";
const AGREE = "Send it again and agree, or choose its earlier model if that is still offered.";

export async function wouldBeSummarised({ services, route }: MigratedVisit, settings: Chosen): Promise<boolean> {
  const { models, workspace } = settings.precedent;
  const model = modelOf(settings);
  if (!models || model === undefined) return false;
  if (hashesDiffer(models.lastCompHash, compHashOf(models.offer, model))) return true;
  const wasForetold = migrationInForce(route)?.losses.some(({ reason }) => reason === "summarised");
  if (model === models.lastTurn || wasForetold) return false;
  const { lastTokens } = await readSessionSettings(services.places.codexHome, route.nativeId);
  return lastTokens >= windowFor(await readCodexSettings(services, workspace.cwd), model).compactsAt;
}

function copiedNotice(migration: Migration): string {
  const inHost = migration.hostConversationId
    ? ` Its chat in another app is still on the earlier session: ${code(`codex-bridge status ${migration.conversationId}`)} says how to bring that along.`
    : "";
  return `Codex would have given the new model only a summary, so this conversation goes on in a copy: ${describeFidelity(migration)}.${inHost}`;
}

/** Asks whether Codex may summarise the turns. After a no, `hint` tells the user how to go on. */
async function askToSummarise(routed: MigratedVisit, settings: Settings, hint: string): Promise<Interruption> {
  const { services, thread } = routed;
  const { isCancelled, optionId } = await askUser(routed, summaryRequest(thread.id));
  if (isCancelled) return CANCELLED;
  if (optionId !== YES) {
    services.client.notice(thread.id, `Your message was not sent. ${hint}`);
    return NOT_SENT;
  }
  amendModels(routed, settings, { lastTurn: modelOf(settings) ?? null, lastCompHash: null });
  return START_AGAIN;
}

/**
 * Moves a migrated conversation into a copy that keeps its turns. For any other session, or if no copy helps, the user
 * is asked. Returns undefined if the turn can go ahead as it is.
 */
export async function keepTurnsFromSummary(
  routed: MigratedVisit,
  settings: Settings,
): Promise<Interruption | undefined> {
  const { services, thread, route } = routed;
  const inForce = migrationInForce(route);
  if (!inForce) return askToSummarise(routed, settings, route.origin.kind === "rollout" ? MIGRATE : AGREE);
  const migration = await migrateHere(routed, inForce.conversationId, { runsIn: "bridge" });
  if (migration.sessionId !== route.nativeId) {
    services.client.notice(thread.id, copiedNotice(migration));
    return START_AGAIN;
  }
  const isStillLost = migration.losses.some(({ reason }) => reason === "summarised");
  return isStillLost ? askToSummarise(routed, settings, AGREE) : undefined;
}
