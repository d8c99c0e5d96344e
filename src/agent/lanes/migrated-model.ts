// The model that a migrated session goes on with, and keeping its turns when that is another than before.
import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { adviseNewerCodex, describeRefusedDefault } from "../../codex/model-advice.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { code, plain } from "../../shared/markdown.ts";
import { entryFor, hashesDiffer, isOffered, modelFor, refusedDefault } from "../../shared/model-offer.ts";
import { CANCELLED, NOT_SENT, summaryRequest, YES } from "../messages.ts";
import { migrateHere } from "../session/change-route.ts";
import { type MigratedRoute, migrationInForce } from "../session/route.ts";
import { askUser, START_AGAIN, type Visit } from "./lane.ts";
import type { Settings } from "./settings.ts";

type MigratedVisit = Visit<MigratedRoute>;
/** A turn that does not go ahead ends, or starts again. */
export type Interruption = PromptResponse | typeof START_AGAIN;
type Chosen = Pick<Settings, "choices" | "precedent">;

const ADVICE_CHARS = 2000;
const AGREE = "Send it again and agree, or choose its earlier model if that is still offered.";

/** Left to itself, codex-acp would go on with the configured model, even one that the account does not have. */
export function modelOf({ choices, precedent: { models } }: Chosen): string | undefined {
  const wanted = choices.model ?? models?.asked ?? null;
  return (models ? modelFor(models.offer, wanted) : wanted) ?? undefined;
}

/** For a thread's first reply, if the conversation's own model is not the one that answers. */
export function replacedModelNotices(
  { choices, precedent: { models } }: Chosen,
  current: string | undefined,
): string[] {
  const had = choices.model ?? models?.lastTurn;
  if (!models || !had || !current || had === current || isOffered(models.offer, had)) return [];
  const { offer } = models;
  const wayToIt = adviseNewerCodex(offer, had);
  const cause = wayToIt ? "is not offered to the Codex that the bridge runs" : "is no longer offered";
  const configured = refusedDefault(offer);
  const advice = wayToIt ?? (configured && describeRefusedDefault(offer, configured));
  const notice = `This conversation's model, ${code(had)}, ${cause}. It continues with ${code(current)}.`;
  return advice ? [notice, plain(advice, ADVICE_CHARS)] : [notice];
}

export function wouldBeSummarised({ bridge, route }: MigratedVisit, settings: Settings): boolean {
  const { models } = settings.precedent;
  const native = bridge.natives.get(route.nativeId);
  if (!models || native.isSummaryAllowed) return false;
  const hashOf = (model = ""): string | null | undefined => entryFor(models.offer.catalog, model)?.compHash;
  const ranHereWith = native.open?.lastModel;
  return hashesDiffer(ranHereWith ? hashOf(ranHereWith) : models.lastCompHash, hashOf(modelOf(settings)));
}

function copiedNotice(migration: Migration): string {
  const inHost = migration.hostConversationId
    ? ` Its chat in another app is still on the earlier session: ${code(`codex-bridge status ${migration.conversationId}`)} says how to bring that along.`
    : "";
  return `Codex would have given the new model only a summary, so this conversation goes on in a copy: ${describeFidelity(migration)}.${inHost}`;
}

/** `hint` says how the loss can be avoided. */
async function askToSummarise(visit: MigratedVisit, hint: string): Promise<Interruption> {
  const { bridge, thread, route } = visit;
  const { isCancelled, optionId } = await askUser(visit, summaryRequest(thread.id));
  if (isCancelled) return CANCELLED;
  if (optionId !== YES) {
    bridge.client.notice(thread.id, `Your message was not sent. ${hint}`);
    return NOT_SENT;
  }
  bridge.natives.get(route.nativeId).allowSummary();
  return START_AGAIN;
}

/** What keeps a copy from being made is refused as `/migrate` would refuse it. */
async function goOnInCopy(visit: MigratedVisit, conversationId: string): Promise<Interruption | undefined> {
  const { bridge, thread, route } = visit;
  const migration = await migrateHere(visit, conversationId, {});
  if (migration.sessionId !== route.nativeId) {
    bridge.client.notice(thread.id, copiedNotice(migration));
    return START_AGAIN;
  }
  const isStillLost = migration.losses.some(({ reason }) => reason === "compacts_first");
  return isStillLost ? askToSummarise(visit, AGREE) : undefined;
}

/** Undefined if the turn can go ahead. Only a migrated conversation can go on in a copy unasked. */
export async function keepTurnsFromSummary(visit: MigratedVisit): Promise<Interruption | undefined> {
  const { route } = visit;
  const inForce = migrationInForce(route);
  if (inForce) return goOnInCopy(visit, inForce.conversationId);
  const isFork = route.origin.kind === "fork";
  return askToSummarise(visit, isFork ? AGREE : "Send `/migrate` to go on in a copy that keeps the turns.");
}
