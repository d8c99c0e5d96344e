import {
  type ConversationName,
  findCandidateById,
  isCandidateNumber,
  isSpeltAsId,
  matchConversationsById,
  normalizeTypedId,
} from "../../conversations/find-by-id.ts";
import { describeCandidate } from "../../language/phrases.ts";
import { inEnglish } from "../../language/translator.ts";
import { appNamed } from "../../migration/apps/apps.ts";
import { describeFidelity } from "../../migration/describe-migration.ts";
import { reachForOldChatId } from "../../operations/catalog.ts";
import { findConversationIdToChange } from "../../operations/current-id.ts";
import { confirmCandidate } from "../../operations/decide.ts";
import { findConversationToShow, isTitleOfAnyConversation } from "../../operations/find-by-typed-name.ts";
import { Inquiry } from "../../operations/inquiry.ts";
import { lookAtConversation, lookUpNames } from "../../operations/look-at-catalog.ts";
import type { Conversation, Migration } from "../../protocol/schemas.ts";
import { hasMoreTurns } from "../../rollouts/read-rollout.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { loadWorkspaceMatcher } from "../../shared/find-workspace.ts";
import { parseNativeId } from "../../shared/ids.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";
import { isOwnRollout } from "../../sources/hosts.ts";
import { readThreadRecord, updateThreadRecord } from "../../store/threads-and-choices.ts";
import { closeQuietly } from "../lanes/pass-through.ts";
import { migrateInAgent, undoInAgent } from "../session/change-route.ts";
import type { Route } from "../session/route.ts";
import {
  type CandidateFormChoice,
  chooseInForm,
  formatCandidatesWithAdvice,
  numberCandidates,
  resolveTypedCandidate,
} from "./candidates.ts";
import { type CommandCall, type MigrateCommandCall, showRoute } from "./command-call.ts";
import { describeLastTurns } from "./last-turns.ts";
import { formatChatLosses } from "./losses.ts";
import { type ChatCommand, parseCommandIds, parseCommandOptions } from "./parse.ts";
import { rejectInChat } from "./reject-command.ts";
import { repairOwnSession } from "./repair-command.ts";

const USAGE = "Send `/migrate` in a legacy conversation, or `/migrate ID` in an empty thread. `/legacy` lists the ids.";
const REPAIR_USAGE = "This thread has no turns yet. Send `/repair` in the one that fails, or `/repair ID` here.";

async function isThreadEmpty({ services, thread }: MigrateCommandCall): Promise<boolean> {
  const { history } = thread.state;
  const record = await services.store.read((sql) => readThreadRecord(sql, thread.storedId));
  if (history === "used" || record?.hasTurns) return false;
  if (history !== "unknown") return true;
  const hasTurns = await hasMoreTurns(services.places.codexHome, record?.replacementId ?? thread.storedId, 0);
  return hasTurns === undefined ? record !== undefined : !hasTurns;
}

function describeAppListing({ options: { into, dryRun } }: MigrateCommandCall, { notes = [] }: Migration): string {
  if (!into || dryRun) return "";
  return [` It is in ${appNamed(into).title}'s own list too.`, ...notes.map((note) => escapeMarkdown(note))].join(" ");
}

/**
 * Whether the user has to choose a candidate first. The status cannot tell, because turns made in the bridge give an
 * ambiguous chat a session while its older turns stay in doubt.
 */
async function isInDoubt(
  { services, options }: MigrateCommandCall,
  { conversationId }: Conversation,
): Promise<boolean> {
  const [found] = await Inquiry.readCases(services, [{ conversationId, options }]);
  const isDoubtful = found?.preview.causes.some(({ kind }) => kind === "ambiguous") ?? false;
  const goesOnWithout = options.acceptLoss && found?.preview.prospect !== undefined;
  return isDoubtful && !goesOnWithout;
}

/**
 * Lists the candidates, and returns the user's choice if the client has forms. No other kind of question is used here,
 * because some clients answer those without showing them.
 */
async function showCandidates(
  request: MigrateCommandCall,
  conversation: Conversation,
): Promise<CandidateFormChoice | undefined> {
  const { services, thread, options, command } = request;
  const compared = await numberCandidates(request, conversation);
  services.client.notice(thread.id, formatCandidatesWithAdvice(conversation, compared, command));
  if (options.dryRun || !services.client.offersForms) return undefined;
  const choices = compared.map((each) => ({
    const: each.id,
    title: `${each.number}. ${describeCandidate(inEnglish, each)}`,
  }));
  return chooseInForm(request, choices, true);
}

/**
 * Migrates a conversation, after confirming the candidate that the user has typed or chooses. Returns the reply's text
 * instead if nothing was migrated.
 */
async function migrateChosen(
  request: MigrateCommandCall,
  conversation: Conversation,
  typedNativeId: string | undefined,
): Promise<Migration | string> {
  const { services, thread, options } = request;
  const { conversationId } = conversation;
  let nativeId = typedNativeId && (await resolveTypedCandidate(request, conversation, typedNativeId));
  if (!nativeId && (await isInDoubt(request, conversation))) {
    const choice = await showCandidates(request, conversation);
    if (!choice) return "Nothing has changed.";
    if (choice.verdict === "reject") return rejectInChat(request, conversation, choice.session);
    nativeId = choice.session;
  }
  if (typedNativeId && !nativeId)
    return `No session has been listed here under the number ${inlineCode(typedNativeId)}. Nothing has changed.`;
  if (nativeId && options.dryRun) {
    return `This would confirm ${inlineCode(findCandidateById(conversation, nativeId))} and then migrate. Nothing has changed.`;
  }
  if (nativeId) await confirmCandidate(services, conversationId, nativeId);
  const migration = await migrateInAgent(request, conversationId, options);
  if (options.mode && !options.dryRun) thread.apply({ type: "holdEnded" });
  if (!migration.dryRun) return migration;
  return `Migrating would give: ${describeFidelity(migration)}. Nothing has changed.${formatChatLosses(migration)}`;
}

async function migrateOwnConversation(
  request: MigrateCommandCall,
  conversation: Conversation,
  nativeId: string | undefined,
): Promise<string> {
  const { conversationId, migration: before, blockers } = conversation;
  // A typed session is ignored for a migrated conversation, unless that has only quoted text for some turns, or the
  // user is taking back a rejection.
  const isSettled = before && !before.turns.quoted && !conversation.rejected.includes(nativeId ?? "");
  const migration = await migrateChosen(request, conversation, isSettled ? undefined : nativeId);
  if (typeof migration === "string") return migration;
  const asksForChange = request.options.mode || request.options.cwd;
  if (migration.sessionId === before?.sessionId && blockers.length === 0 && !asksForChange) {
    return `This conversation is already migrated, as ${inlineCode(conversationId)}: ${describeFidelity(migration)}. \`/migrate undo\` reverses that.${describeAppListing(request, migration)}`;
  }
  await showRoute(request);
  return `Migrated: ${describeFidelity(migration)}. Carry on in this thread. \`/migrate undo\` reverses it.${describeAppListing(request, migration)}${formatChatLosses(migration)}`;
}

async function migrateAndBind(
  request: MigrateCommandCall,
  conversation: Conversation,
  nativeId: string | undefined,
): Promise<string> {
  const { services, thread, signal, options } = request;
  const { conversationId, title } = conversation;
  const refusal = `This thread already has turns, so it stays as it is. Open an empty thread and send ${inlineCode(request.command)} there.`;
  if (!(await isThreadEmpty(request))) return refusal;
  const migration = await migrateChosen(request, conversation, nativeId);
  if (typeof migration === "string") return migration;
  if (options.dryRun) return `It is migrated already: ${describeFidelity(migration)}. Nothing has changed.`;
  await services.store.write((sql) => updateThreadRecord(sql, thread.storedId, { conversationId }), signal);
  await closeQuietly(services, thread);
  thread.apply({ type: "takenOver" });
  await showRoute(request);
  const inspection = await lookAtConversation(services.catalog, conversationId, "last");
  const { cwd } = inspection.conversation;
  const isHere = (await loadWorkspaceMatcher(String(thread.state.params.cwd)))(cwd);
  const folder = isHere
    ? ""
    : `Codex works in the conversation's own folder, ${inlineCode(cwd)}, and not in this one.\n\n`;
  const summary = folder + (await describeLastTurns(inspection, services.store));
  return `This thread now continues “${escapeMarkdown(title)}”, migrated: ${describeFidelity(migration)}.${describeAppListing(request, migration)}${formatChatLosses(migration)}\n\n${summary}`;
}

async function undoOwnMigration(request: MigrateCommandCall, conversation: Conversation): Promise<string> {
  const { conversationId, migration } = conversation;
  if (!migration) return "This conversation is not migrated, so there is nothing to undo.";
  if (request.options.dryRun) return "This would undo the migration. Nothing has changed.";
  await undoInAgent(request, conversationId);
  await showRoute(request);
  if (migration.sessionId === conversationId)
    return "The migration is undone. The conversation goes on in the same session.";
  return `The migration is undone, and the conversation is back ${isOwnRollout(conversation) ? "in its own session" : "on the legacy runtime"}. Turns made since are kept in session ${inlineCode(migration.sessionId)}, and \`/migrate\` brings them back.`;
}

/**
 * Whether a word after `/migrate` is meant as an id, even a mistyped one, which then gets an answer that says so. Any
 * other word is the start of a request to the model.
 */
function isMeantAsId(conversations: ConversationName[], typed: string): boolean {
  return isSpeltAsId(typed) || matchConversationsById(conversations, typed).length > 0;
}

/**
 * Whether a word is meant as a title. It has to be in quotes, because "/migrate database" is a request to the model
 * even if a chat is called "database".
 */
async function isMeantAsTitle({ services, signal }: CommandCall, typed: string, quoted: string[]): Promise<boolean> {
  return quoted.includes(typed) && untilAborted(isTitleOfAnyConversation(services, typed), signal);
}

/** Finds the conversation that a route belongs to. A rollout that is opened as it is may be one by itself. */
async function findConversationOfRoute({ services }: CommandCall, route: Route): Promise<string | undefined> {
  if (route.lane === "passThrough") return undefined;
  if (route.conversationId !== undefined || route.lane === "legacy") return route.conversationId;
  const names = await lookUpNames(services.catalog, reachForOldChatId(route.nativeId));
  return names.find(({ conversationId }) => conversationId === route.nativeId)?.conversationId;
}

function namesOwnSession(own: Conversation | undefined, typed: string): boolean {
  if (isCandidateNumber(typed)) return true;
  if (!own) return false;
  const known = [...own.candidates.map(({ id }) => id), ...own.rejected];
  // Where too many sessions look alike to list them all, the whole id of an unlisted one is accepted too.
  const mayBeUnlisted = own.status === "ambiguous" && parseNativeId(typed) !== undefined;
  return mayBeUnlisted || known.some((id) => id.startsWith(normalizeTypedId(typed)));
}

/** Runs `/migrate` or `/repair`, and returns the reply. Returns undefined if the words turn out to be no command. */
export async function runMigrateCommand(
  admitted: CommandCall,
  { name, words, quoted }: ChatCommand,
): Promise<string | undefined> {
  const { ids, isReject } = parseCommandIds(words);
  const [first, second] = ids;
  const { route } = await admitted.lookUpRoute();
  const { catalog } = admitted.services;
  const names = await untilAborted(lookUpNames(catalog, reachForOldChatId(first ?? "")), admitted.signal);
  const readConversation = async (id: string): Promise<Conversation> =>
    (await untilAborted(lookAtConversation(catalog, id, "current"), admitted.signal)).conversation;
  const ownId = await untilAborted(findConversationOfRoute(admitted, route), admitted.signal);
  const own = ownId === undefined ? undefined : await readConversation(ownId);
  const isUndo = first !== undefined && !isReject && normalizeTypedId(first) === "undo";
  const isOwnSession = first !== undefined && !second && namesOwnSession(own, first);
  const isNoId = first !== undefined && !isUndo && !isOwnSession && !isMeantAsId(names, first);
  if (isNoId && !(await isMeantAsTitle(admitted, first, quoted))) return undefined;

  const typed = parseCommandOptions(
    words,
    String(admitted.thread.state.params.cwd ?? ""),
    admitted.services.places.machine.home,
  );
  const options = name === "repair" ? { ...typed, repair: true } : typed;
  const request: MigrateCommandCall = { ...admitted, options, command: `/${name}` };
  const hasOwnSession = route.lane === "migrated" || (route.lane === "passThrough" && !(await isThreadEmpty(request)));
  // An ordinary session has nothing to migrate from, so only a repair can be meant.
  const meansRepair = hasOwnSession && !isReject && (options.repair || !own);
  if (first === undefined && meansRepair) return repairOwnSession(request);
  const decideOwn = isReject ? rejectInChat : migrateOwnConversation;
  if (first === undefined || isUndo || isOwnSession) {
    if (!own && options.repair) return REPAIR_USAGE;
    if (!own) return `This thread is not a legacy conversation. ${USAGE}`;
    return isUndo ? undoOwnMigration(request, own) : decideOwn(request, own, first);
  }
  const { id } = await untilAborted(findConversationToShow(admitted.services, first), admitted.signal);
  const conversationId = await untilAborted(findConversationIdToChange(admitted.services, id), admitted.signal);
  const isOwn = conversationId === (own?.conversationId ?? admitted.thread.storedId);
  if (isOwn && meansRepair && !second) return repairOwnSession(request);
  if (own?.conversationId === conversationId) return decideOwn(request, own, second);
  const named: MigrateCommandCall = { ...request, command: `/${name} ${conversationId}` };
  const conversation = await readConversation(conversationId);
  return isReject ? rejectInChat(named, conversation, second) : migrateAndBind(named, conversation, second);
}
