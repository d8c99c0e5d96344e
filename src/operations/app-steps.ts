// Carries out the steps that many plans have for one app, with one write to each of the app's stores. A store here is
// where the app keeps its chats, such as its database, and not the bridge's own.
import { wholeHistory } from "../conversations/whole-history.ts";
import type { AppStep } from "../migration/apps/steps.ts";
import type { Preview } from "../migration/preview.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Into } from "../protocol/schemas.ts";
import type { App, ChatText, ChatToPut, WriteMeans, Written } from "../sources/app.ts";
import { promptMark } from "../sources/prompts.ts";
import type { Services } from "./services.ts";

/** A step in an app, with the conversation that it is for and the number of that conversation's turns. */
export type Errand = AppStep & Pick<Preview, "conversationId" | "title"> & { turns: number };

/** What was written to one of an app's stores, or in a dry run would be. */
export type Receipt = Written & { app: Into; store: string; errands: Errand[]; isDryRun: boolean };

export function errandsOf(
  { conversationId, title, outcome }: Pick<Preview, "conversationId" | "title" | "outcome">,
  steps: AppStep[],
): Errand[] {
  const turns = "refusal" in outcome ? 0 : outcome.migration.turns.total;
  return steps.map((step) => ({ ...step, conversationId, title, turns }));
}

async function readChatText({ catalog, store }: Services, { conversationId, title, app }: Errand): Promise<ChatText> {
  const holding = await catalog.holdingOf(conversationId);
  if (!holding) throw refusal("busy", `The text of ${conversationId} has just changed in its source. Try again.`);
  const { host } = holding;
  return {
    besideId: host.source === app ? host.sourceId : undefined,
    title,
    createdAt: host.createdAt ?? host.updatedAt ?? Date.now(),
    opening: host.opening,
    turns: await wholeHistory(holding, store),
    oldTurns: host.turns.length,
  };
}

function chatsToPut(services: Services, steps: Errand[]): ChatToPut[] {
  return steps.flatMap((step) => {
    if (step.kind !== "put" || step.sessionId === undefined) return [];
    return [{ ...step, sessionId: step.sessionId, readText: () => readChatText(services, step) }];
  });
}

/** Picks the steps that are for `app`, and groups them by the path of its store. */
export function errandsIn(app: App, steps: Errand[]): Map<string, Errand[]> {
  const stepsInApp = steps.filter((step) => step.app === app.name);
  return Map.groupBy(stepsInApp, ({ store }) => store);
}

export function foreseenReceipts(app: App, steps: Errand[]): Receipt[] {
  const unwritten = { app: app.name, added: new Map(), failures: new Map(), isDryRun: true };
  const byStore = [...errandsIn(app, steps)];
  return byStore.map(([store, storeSteps]): Receipt => ({ ...unwritten, store, errands: storeSteps }));
}

export async function writeToStore(
  services: Services,
  app: App,
  store: string,
  storeSteps: Errand[],
  { archiveOwn }: Pick<WriteMeans, "archiveOwn">,
): Promise<Receipt> {
  const remove = storeSteps.flatMap((step) => (step.kind === "remove" ? step.chatId : []));
  const destination = await app.destination();
  const changes = { put: chatsToPut(services, storeSteps), remove };
  const written = await destination.write(store, changes, {
    programs: services.programs,
    marker: promptMark,
    archiveOwn,
  });
  return { ...written, app: app.name, store, errands: storeSteps, isDryRun: false };
}
