// Codex summarises a session before it goes on with a model whose `compHash` differs from the last turn's, or whose
// window is too small. This file avoids that loss by going on in a copy, or else asks the user first.
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { calculateContextWindow } from "../../../codex/settings.ts";
import { describeFidelity } from "../../../migration/describe-migration.ts";
import { readCodexSettingsOrUnknown } from "../../../operations/read-precedent.ts";
import type { Migration } from "../../../protocol/schemas.ts";
import { readSessionSettings } from "../../../rollouts/session-settings.ts";
import { inlineCode } from "../../../shared/markdown.ts";
import { compHashOf, doCompHashesDiffer } from "../../../shared/model-offer.ts";
import { CANCELLED, NOT_SENT, summaryRequest, YES } from "../../messages.ts";
import { migrateInAgent } from "../../session/change-route.ts";
import type { EffectiveSettings } from "../../session/effective-settings.ts";
import { activeMigrationOf } from "../../session/route.ts";
import type { MigratedCall } from "../lane.ts";
import { askThreadUser, START_AGAIN } from "../lane.ts";
import { amendRecordedModels, type ModelInputs, resolveTurnModel } from "./migrated-model.ts";

/** The result of a turn that does not go ahead: it either ends with this answer, or starts again. */
export type TurnInterruption = PromptResponse | typeof START_AGAIN;

const ADVICE_TO_MIGRATE = "Send `/migrate` to go on in a copy that keeps the turns.";
const ADVICE_TO_AGREE = "Send it again and agree, or choose its earlier model if that is still offered.";

export async function wouldBeSummarised({ services, route }: MigratedCall, settings: ModelInputs): Promise<boolean> {
  const { models, workspace } = settings.precedent;
  const model = resolveTurnModel(settings);
  if (!models || model === undefined) return false;
  if (doCompHashesDiffer(models.lastCompHash, compHashOf(models.offer, model))) return true;
  const wasForetold = activeMigrationOf(route)?.losses.some(({ reason }) => reason === "summarised");
  if (model === models.lastTurn || wasForetold) return false;
  const { lastTokens } = await readSessionSettings(services.places.codexHome, route.nativeId);
  return (
    lastTokens >= calculateContextWindow(await readCodexSettingsOrUnknown(services, workspace.cwd), model).compactsAt
  );
}

function copiedNotice(migration: Migration): string {
  const inHost = migration.hostConversationId
    ? ` Its chat in another app is still on the earlier session: ${inlineCode(`codex-bridge status ${migration.conversationId}`)} says how to bring that along.`
    : "";
  return `Codex would have given the new model only a summary, so this conversation goes on in a copy: ${describeFidelity(migration)}.${inHost}`;
}

/** Asks whether Codex may summarise the turns. After a no, `hint` tells the user how to go on. */
async function askToSummarise(
  routed: MigratedCall,
  settings: EffectiveSettings,
  hint: string,
): Promise<TurnInterruption> {
  const { services, thread } = routed;
  const { isCancelled, optionId } = await askThreadUser(routed, summaryRequest(thread.id));
  if (isCancelled) return CANCELLED;
  if (optionId !== YES) {
    services.client.notice(thread.id, `Your message was not sent. ${hint}`);
    return NOT_SENT;
  }
  amendRecordedModels(routed, settings, { lastTurn: resolveTurnModel(settings) ?? null, lastCompHash: null });
  return START_AGAIN;
}

/**
 * Moves a migrated conversation into a copy that keeps its turns. For any other session, or if no copy helps, the user
 * is asked. Returns undefined if the turn can go ahead as it is.
 */
export async function keepTurnsFromSummary(
  routed: MigratedCall,
  settings: EffectiveSettings,
): Promise<TurnInterruption | undefined> {
  const { services, thread, route } = routed;
  const inForce = activeMigrationOf(route);
  if (!inForce)
    return askToSummarise(routed, settings, route.origin.kind === "rollout" ? ADVICE_TO_MIGRATE : ADVICE_TO_AGREE);
  const migration = await migrateInAgent(routed, inForce.conversationId, { runsIn: "bridge" });
  if (migration.sessionId !== route.nativeId) {
    services.client.notice(thread.id, copiedNotice(migration));
    return START_AGAIN;
  }
  const isStillLost = migration.losses.some(({ reason }) => reason === "summarised");
  return isStillLost ? askToSummarise(routed, settings, ADVICE_TO_AGREE) : undefined;
}
