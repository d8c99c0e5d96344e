import {
  type ConversationName,
  conversationsMatching,
  findCandidate,
  findConversation,
  plainId,
} from "../../conversations/find-by-id.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import { confirmCandidate } from "../../operations/decide.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { hasMoreTurns } from "../../rollouts/read-rollout.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { parseBridgeId } from "../../sources/conversation-ids.ts";
import { threadRecord, updateThread } from "../../store/routes.ts";
import type { Arrival, Visit } from "../lanes/lane.ts";
import { laneOf } from "../lanes/lanes.ts";
import { closeQuietly } from "../lanes/pass-through.ts";
import { migrateHere, undoHere } from "../session/change-route.ts";
import { chooseInForm, describeCandidates } from "./candidates.ts";
import { code, plain } from "./markdown.ts";
import { idsIn, optionsIn } from "./parse.ts";
import { recap } from "./recap.ts";

const USAGE = "Send `/migrate` in a legacy conversation, or `/migrate ID` in an empty thread. `/legacy` lists the ids.";
/** Hexadecimal, with a digit in it: no word is spelt like that. */
const ID_START = /^(?=.*\d)[0-9a-f]{6}[0-9a-z-]*$/;

/** `routed` looks up where the thread leads now. */
export type CommandArrival = Arrival & { routed: () => Promise<Visit> };

type Request = CommandArrival & { options: MigrationOptions };

async function isEmpty({ bridge, thread }: Request): Promise<boolean> {
  const { history } = thread.state;
  const record = await bridge.store.read((sql) => threadRecord(sql, thread.storedId));
  if (history === "used" || record?.hasTurns) return false;
  if (history !== "unknown") return true;
  const hasTurns = await hasMoreTurns(bridge.places.codexHome, record?.standInId ?? thread.storedId, 0);
  return hasTurns === undefined ? record !== undefined : !hasTurns;
}

/** Shows the client the mode and options of wherever the thread leads now. */
async function showRoute(request: Request): Promise<void> {
  const visit = await request.routed();
  await laneOf(visit.route).show(visit);
}

/** Gives text instead of a migration where there is nothing more to do. */
async function migrateChosen(
  request: Request,
  conversation: Conversation,
  typedNativeId: string | undefined,
  command: string,
): Promise<Migration | string> {
  const { bridge, thread, options } = request;
  const { conversationId, status } = conversation;
  let nativeId = typedNativeId && findCandidate(conversation, typedNativeId);
  if (status === "ambiguous" && !nativeId) {
    bridge.client.notice(thread.id, describeCandidates(conversation, command));
    nativeId = options.dryRun ? undefined : await chooseInForm(request, conversation);
    if (!nativeId) return "Nothing has changed.";
  }
  if (nativeId && options.dryRun) return `This would confirm ${code(nativeId)} and then migrate. Nothing has changed.`;
  if (nativeId) await confirmCandidate(bridge, conversationId, nativeId);
  const migration = await migrateHere(request, conversationId, options);
  return options.dryRun ? `Migrating would be ${describeFidelity(migration)}. Nothing has changed.` : migration;
}

async function migrateOwn(request: Request, conversation: Conversation, nativeId: string | undefined): Promise<string> {
  if (conversation.migration) {
    return `This conversation is already migrated, as ${code(conversation.conversationId)}: ${describeFidelity(conversation.migration)}. \`/migrate undo\` reverses that.`;
  }
  const migration = await migrateChosen(request, conversation, nativeId, "/migrate");
  if (typeof migration === "string") return migration;
  await showRoute(request);
  return `Migrated: ${describeFidelity(migration)}. Carry on in this thread. \`/migrate undo\` reverses it.`;
}

async function migrateAndBind(
  request: Request,
  conversation: Conversation,
  nativeId: string | undefined,
): Promise<string> {
  const { bridge, thread, signal } = request;
  const { conversationId, title } = conversation;
  const refusal = `This thread already has turns, so it stays as it is. Open an empty thread and send ${code(`/migrate ${conversationId}`)} there.`;
  if (!(await isEmpty(request))) return refusal;
  const migration = await migrateChosen(request, conversation, nativeId, `/migrate ${conversationId}`);
  if (typeof migration === "string") return migration;
  await bridge.store.write((sql) => updateThread(sql, thread.storedId, { conversationId }), signal);
  await closeQuietly(bridge, thread);
  thread.apply({ type: "takenOver" });
  await showRoute(request);
  const summary = await recap(await bridge.catalog.inspect(conversationId, "last"), bridge.store);
  return `This thread now continues “${plain(title)}”, migrated: ${describeFidelity(migration)}.\n\n${summary}`;
}

async function undoOwn(request: Request, { conversationId, migration }: Conversation): Promise<string> {
  if (!migration) return "This conversation is not migrated, so there is nothing to undo.";
  if (request.options.dryRun) return "This would undo the migration. Nothing has changed.";
  await undoHere(request, conversationId);
  await showRoute(request);
  return `The migration is undone, and the conversation is back on the legacy runtime. Turns made since are kept in session ${code(migration.sessionId)}.`;
}

/** A mistyped id gets an answer that says so. A word is the start of a request to the model. */
function isMeantAsId(conversations: ConversationName[], typed: string): boolean {
  const id = plainId(typed);
  return ID_START.test(id) || parseBridgeId(id) !== undefined || conversationsMatching(conversations, typed).length > 0;
}

/** Gives undefined if the words turn out to be no command. */
export async function migrateCommand(arrival: CommandArrival, words: string[]): Promise<string | undefined> {
  const [first, second] = idsIn(words);
  const { route } = await arrival.routed();
  const { catalog } = arrival.bridge;
  const names = await untilAborted(catalog.names(), arrival.signal);
  const conversationWith = async (id: string): Promise<Conversation> =>
    (await untilAborted(catalog.inspect(id, "current"), arrival.signal)).conversation;
  const ownId = route.lane === "passThrough" ? undefined : route.conversationId;
  const own = ownId === undefined ? undefined : await conversationWith(ownId);
  const isUndo = first !== undefined && plainId(first) === "undo";
  const isOwnCandidate =
    first !== undefined && !second && own?.candidates.some(({ id }) => id.startsWith(plainId(first)));
  if (first !== undefined && !isUndo && !isOwnCandidate && !isMeantAsId(names, first)) return undefined;

  const request: Request = { ...arrival, options: optionsIn(words) };
  if (first === undefined || isUndo || isOwnCandidate) {
    if (!own) return `This thread is not a legacy conversation. ${USAGE}`;
    return isUndo ? undoOwn(request, own) : migrateOwn(request, own, first);
  }
  const { conversationId } = findConversation(names, first);
  if (own?.conversationId === conversationId) return migrateOwn(request, own, second);
  return migrateAndBind(request, await conversationWith(conversationId), second);
}
