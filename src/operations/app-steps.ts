// Carries out the steps that many plans have for one app, with one write to each of the app's stores. A store here is
// where the app keeps its chats, such as its database, and not the bridge's own.
import { readWholeHistory } from "../conversations/whole-history.ts";
import type { AppStep } from "../migration/apps/steps.ts";
import type { MigrationPreview } from "../migration/preview.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Into } from "../protocol/schemas.ts";
import type { AddedChatText, App, AppWriteDependencies, AppWriteResult, ChatToPut } from "../sources/app.ts";
import { promptMark } from "../sources/prompts.ts";
import type { Services } from "./services.ts";

/** A step in an app, with the conversation that it is for and the number of that conversation's turns. */
export type ConversationAppStep = AppStep & Pick<MigrationPreview, "conversationId" | "title"> & { turns: number };

/** What was written to one of an app's stores, or in a dry run would be. */
export type AppWriteReceipt = AppWriteResult & {
  app: Into;
  store: string;
  steps: ConversationAppStep[];
  isDryRun: boolean;
};

export function toConversationAppSteps(
  { conversationId, title, outcome }: Pick<MigrationPreview, "conversationId" | "title" | "outcome">,
  steps: AppStep[],
): ConversationAppStep[] {
  const turns = "refusal" in outcome ? 0 : outcome.migration.turns.total;
  return steps.map((step) => ({ ...step, conversationId, title, turns }));
}

async function readChatText(
  { catalog, store }: Services,
  { conversationId, title, app }: ConversationAppStep,
): Promise<AddedChatText> {
  const holding = await catalog.readHolding(conversationId);
  if (!holding) throw refusal("busy", `The text of ${conversationId} has just changed in its source. Try again.`);
  const { host } = holding;
  return {
    besideId: host.source === app ? host.sourceId : undefined,
    title,
    createdAt: host.createdAt ?? host.updatedAt ?? Date.now(),
    opening: host.opening,
    turns: await readWholeHistory(holding, store),
    oldTurns: host.turns.length,
  };
}

function toChatsToPut(services: Services, steps: ConversationAppStep[]): ChatToPut[] {
  return steps.flatMap((step) => {
    if (step.kind !== "put" || step.sessionId === undefined) return [];
    return [{ ...step, sessionId: step.sessionId, readText: () => readChatText(services, step) }];
  });
}

/** Picks the steps that are for `app`, and groups them by the path of its store. */
export function groupAppStepsByStore(app: App, steps: ConversationAppStep[]): Map<string, ConversationAppStep[]> {
  const stepsInApp = steps.filter((step) => step.app === app.name);
  return Map.groupBy(stepsInApp, ({ store }) => store);
}

export function toDryRunReceipts(app: App, steps: ConversationAppStep[]): AppWriteReceipt[] {
  const unwritten = { app: app.name, added: new Map(), failures: new Map(), isDryRun: true };
  const byStore = [...groupAppStepsByStore(app, steps)];
  return byStore.map(([store, storeSteps]): AppWriteReceipt => ({ ...unwritten, store, steps: storeSteps }));
}

export async function writeAppSteps(
  services: Services,
  app: App,
  store: string,
  storeSteps: ConversationAppStep[],
  { archiveOwn }: Pick<AppWriteDependencies, "archiveOwn">,
): Promise<AppWriteReceipt> {
  const remove = storeSteps.flatMap((step) => (step.kind === "remove" ? step.chatId : []));
  const destination = await app.destination();
  const changes = { put: toChatsToPut(services, storeSteps), remove };
  const written = await destination.write(store, changes, {
    programs: services.programs,
    marker: promptMark,
    archiveOwn,
  });
  return { ...written, app: app.name, store, steps: storeSteps, isDryRun: false };
}
