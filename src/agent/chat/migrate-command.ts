import { peekThread } from "../../capture/read-rollout.ts";
import { findCandidate, findConversation, plainId } from "../../catalog/find-by-id.ts";
import { confirmCandidate } from "../../catalog/operations.ts";
import { describeFidelity } from "../../migration/describe.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { updateThread } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import { currentRoute } from "../methods/prompt.ts";
import { migrateHere, release, undoHere } from "../sessions/change-route.ts";
import { readyGuarded } from "../sessions/guarded.ts";
import { announceCommands, announceSettings } from "../sessions/legacy-view.ts";
import type { Thread } from "../sessions/session-table.ts";
import { chooseInForm, describeCandidates } from "./candidates.ts";
import { code, plain } from "./markdown.ts";
import { parseMigrate } from "./parse.ts";
import { recap } from "./recap.ts";

const USAGE = "Send `/migrate` in a legacy conversation, or `/migrate ID` in an empty thread. `/legacy` lists the ids.";

type Request = { bridge: Bridge; thread: Thread; options: MigrationOptions; signal: AbortSignal };

async function isEmpty({ bridge, thread }: Request): Promise<boolean> {
  if (thread.hasTurns !== undefined) return !thread.hasTurns;
  const digest = await peekThread(bridge.places.codexHome, thread.native?.id ?? thread.id);
  return digest ? digest.turns.length === 0 : thread.isRecorded;
}

/** Shows the client the mode and options of wherever the thread leads now. */
function showRoute({ bridge, thread }: Request): Promise<void> {
  return thread.inOrder(async () => {
    const route = await currentRoute(bridge, thread);
    // If it cannot be opened now, the next prompt says why.
    if (route.kind === "guarded") await readyGuarded(bridge, thread, route).catch(() => {});
    if (route.kind !== "legacy") return;
    thread.native = undefined;
    await announceSettings(bridge, thread.id, route);
    await announceCommands(bridge, thread.id);
  });
}

/** Gives text instead of a migration where there is nothing more to do. */
async function migrateChosen(
  request: Request,
  conversation: Conversation,
  typedNativeId: string | undefined,
  command: string,
): Promise<Migration | string> {
  const { bridge, thread, options, signal } = request;
  const { conversationId, status } = conversation;
  let nativeId = typedNativeId && findCandidate(conversation, typedNativeId);
  if (status === "ambiguous" && !nativeId) {
    bridge.client.notice(thread.id, describeCandidates(conversation, command));
    nativeId = options.dryRun ? undefined : await chooseInForm(bridge.client, thread.id, conversation, signal);
    if (!nativeId) return "Nothing has changed.";
  }
  if (nativeId && options.dryRun) return `This would confirm ${code(nativeId)} and then migrate. Nothing has changed.`;
  if (nativeId) await confirmCandidate(bridge, conversationId, nativeId);
  const migration = await migrateHere(bridge, conversationId, options);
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
  const { bridge, thread } = request;
  const { conversationId, title } = conversation;
  const refusal = `This thread already has turns, so it stays as it is. Open an empty thread and send ${code(`/migrate ${conversationId}`)} there.`;
  if (!(await isEmpty(request))) return refusal;
  const migration = await migrateChosen(request, conversation, nativeId, `/migrate ${conversationId}`);
  if (typeof migration === "string") return migration;
  const isBound = await thread.inOrder(async () => {
    if (thread.hasTurns) return false;
    await bridge.store.write((sql) => updateThread(sql, thread.id, { conversationId }));
    if (thread.isPlain) await release(bridge, thread.native);
    Object.assign(thread, { isPlain: false, isRecorded: true, hasTurns: false, native: undefined });
    return true;
  });
  if (!isBound) return refusal;
  await showRoute(request);
  const summary = await recap(await bridge.catalog.inspect(conversationId, false), bridge.store);
  return `This thread now continues “${plain(title)}”, migrated: ${describeFidelity(migration)}.\n\n${summary}`;
}

async function undoOwn(request: Request, { conversationId, migration }: Conversation): Promise<string> {
  if (!migration) return "This conversation is not migrated, so there is nothing to undo.";
  if (request.options.dryRun) return "This would undo the migration. Nothing has changed.";
  await undoHere(request.bridge, conversationId);
  await showRoute(request);
  return `The migration is undone, and the conversation is back on the legacy runtime. Turns made since are kept in session ${code(migration.sessionId)}.`;
}

export async function migrateCommand(
  bridge: Bridge,
  thread: Thread,
  words: string[],
  signal: AbortSignal,
): Promise<string> {
  const { ids, options } = parseMigrate(words);
  const [first, second, ...extra] = ids;
  const request: Request = { bridge, thread, options, signal };
  const route = await thread.inOrder(() => currentRoute(bridge, thread));
  const { conversations } = await bridge.index.status();
  const ownId =
    route.kind === "legacy" || (route.kind === "guarded" && route.migration) ? route.conversationId : undefined;
  const own = conversations.find(({ conversationId }) => conversationId === ownId);
  if (extra.length > 0) return USAGE;
  if (first === undefined || plainId(first) === "undo") {
    if (!own) return `This thread is not a legacy conversation. ${USAGE}`;
    return first ? undoOwn(request, own) : migrateOwn(request, own, undefined);
  }
  if (own?.candidates.some(({ id }) => id.startsWith(plainId(first))) && !second) {
    return migrateOwn(request, own, first);
  }
  const named = findConversation(conversations, first);
  return named === own ? migrateOwn(request, own, second) : migrateAndBind(request, named, second);
}
