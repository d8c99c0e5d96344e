// Does the steps of many plans in one app: one write for each of its stores.
import { wholeHistory } from "../conversations/whole-history.ts";
import type { AppStep } from "../migration/apps/steps.ts";
import type { Preview } from "../migration/preview.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Into } from "../protocol/schemas.ts";
import type { App, ChatText, ChatToPut, WriteMeans, Written } from "../sources/app.ts";
import { promptMark } from "../sources/prompts.ts";
import type { Services } from "./services.ts";

/** A step, with the conversation that it is for. */
export type Errand = AppStep & Pick<Preview, "conversationId" | "title"> & { turns: number };

/** What was, or in a dry run would be, written to one store. */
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

function chatsToPut(services: Services, errands: Errand[]): ChatToPut[] {
  return errands.flatMap((errand) =>
    errand.kind === "put" && errand.sessionId !== undefined
      ? [{ ...errand, sessionId: errand.sessionId, readText: () => readChatText(services, errand) }]
      : [],
  );
}

/** The errands of one app, by store. */
export function errandsIn(app: App, errands: Errand[]): Map<string, Errand[]> {
  return Map.groupBy(
    errands.filter((errand) => errand.app === app.name),
    ({ store }) => store,
  );
}

export function foreseenReceipts(app: App, errands: Errand[]): Receipt[] {
  const nothing = { added: new Map(), failures: new Map(), isDryRun: true };
  return [...errandsIn(app, errands)].map(([store, own]) => ({ ...nothing, app: app.name, store, errands: own }));
}

export async function writeToStore(
  services: Services,
  app: App,
  [store, errands]: [string, Errand[]],
  { archiveOwn }: Pick<WriteMeans, "archiveOwn">,
): Promise<Receipt> {
  const remove = errands.flatMap((errand) => (errand.kind === "remove" ? errand.chatId : []));
  const destination = await app.destination();
  const changes = { put: chatsToPut(services, errands), remove };
  const written = await destination.write(store, changes, {
    programs: services.programs,
    marker: promptMark,
    archiveOwn,
  });
  return { ...written, app: app.name, store, errands, isDryRun: false };
}
