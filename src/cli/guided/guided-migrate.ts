// The guided command, which is `migrate` alone or with `--yes`. It finds the chats, gets every question answered, and
// only then migrates them.

import { resolve } from "node:path";
import { partition } from "es-toolkit";
import { createTranslator, type Say } from "../../language/translator.ts";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { Inquiry, type LeftCase, type MigrationCase, replyAsRecommended } from "../../operations/inquiry.ts";
import { lookAtAllConversations } from "../../operations/look-at-catalog.ts";
import { keepHeapSmall } from "../../process/heap.ts";
import { ErrorCode, fromErrorObject, RpcError } from "../../rpc/errors.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { detectLanguage } from "../../shared/language.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { groupLeftOver, isAppRunningError } from "../left-over.ts";
import { type BatchResult, migrateBatch } from "../migrate-batch.ts";
import type { BatchReport } from "../migrate-output.ts";
import type { MigrateFlags } from "../migration-requests.ts";
import { askWhichApp } from "./ask-app.ts";
import { askQuestionsOnTerminal } from "./ask-questions.ts";
import { quoteChatTitle } from "./chat-lists.ts";
import { Dialogue, StoppedByUser } from "./dialogue.ts";
import { findAndAnnounceAllChats, findTypedChats, type GuidedChats } from "./find-chats.ts";
import { printGuidedSummary } from "./summary.ts";
import { waitForAppsToClose } from "./wait-for-apps.ts";

/** The chats, once no question is open. */
type AnsweredChats = {
  /** The chats that go to the batch. Some are sure to be refused, and go there so that the refusal is reported. */
  toTry: MigrationCase[];
  /** The chats that are left as they are, which does not fail the command. */
  passedOver: LeftCase[];
  /** The chats that the user has taken out of an app. They come back only if they are named. */
  removed: MigrationCase[];
};

/** `hasIds` says whether the user has named the chats. */
type GuidedRun = { context: CommandContext; say: Say; flags: MigrateFlags; hasIds: boolean };

/**
 * Whether a chat that no answer has brought back is skipped, rather than refused. It is skipped if the user chose to
 * leave it. With `--yes` nobody has chosen, so it is skipped only where `--all` would skip it.
 */
function isPassedOver({ cause, isByChoice }: LeftCase, { flags, hasIds }: GuidedRun): boolean {
  if (!flags.yes) return isByChoice;
  return !hasIds && (cause.kind === "ambiguous" || cause.kind === "missing");
}

async function answerAllQuestions(run: GuidedRun, { conversations, requests }: GuidedChats): Promise<AnsweredChats> {
  const { context, say, flags, hasIds } = run;
  const dialogue = flags.yes ? undefined : new Dialogue(context.terminal, say);
  const asksForApp = dialogue && !flags.into;
  const cases = asksForApp
    ? await askWhichApp(context, dialogue, conversations, requests)
    : await Inquiry.readCases(context, requests);
  const [removed, wanted] = partition(cases, ({ preview }) => !hasIds && preview.removedFrom !== undefined);
  const inquiry = new Inquiry(context, wanted);
  if (dialogue) await askQuestionsOnTerminal(context, dialogue, inquiry);
  else await inquiry.answerAll(replyAsRecommended);
  const [passedOver, toRefuse] = partition(inquiry.left, (each) => isPassedOver(each, run));
  return { toTry: [...inquiry.cases, ...toRefuse], passedOver, removed };
}

function migrateWithProgress({ context, say }: GuidedRun, cases: MigrationCase[]): Promise<BatchResult> {
  const { terminal } = context;
  return migrateBatch(context, cases, {
    onStart: (target, done) =>
      terminal.progress(say("guided.progress", { done, total: cases.length, title: quoteChatTitle(say, target) })),
    onInterrupt: () => terminal.note(say("guided.stopping")),
  });
}

/** Waits until the apps are closed. If it had to wait, it plans again, since the user may have chatted on meanwhile. */
async function waitForAppsAndReplan({ context, say }: GuidedRun, cases: MigrationCase[]): Promise<MigrationCase[]> {
  const hasWaited = await waitForAppsToClose(context, say, cases);
  if (!hasWaited) return cases;
  await lookAtAllConversations(context.catalog, HOSTS_ONLY);
  return Inquiry.readCases(context, cases);
}

/** If the user opens an app again in the middle of the run, its chats are refused, and get one more wait and try. */
async function migrateOnceAppsAreClosed(run: GuidedRun, cases: MigrationCase[]): Promise<BatchResult> {
  const first = await migrateWithProgress(run, await waitForAppsAndReplan(run, cases));
  const [refusedByApp, refusedOtherwise] = partition(first.refused, ({ error }) => isAppRunningError(error));
  const wasInterrupted = first.remaining.length > 0;
  if (refusedByApp.length === 0 || wasInterrupted) return first;

  const idsToRetry = refusedByApp.map(({ conversationId }) => conversationId);
  const toRetry = cases.filter(({ conversationId }) => idsToRetry.includes(conversationId));
  let replanned: MigrationCase[];
  try {
    replanned = await waitForAppsAndReplan(run, toRetry);
  } catch (error) {
    // The first try may have changed something, so a Ctrl-C at this point still has to end with its summary.
    if (error instanceof StoppedByUser) return first;
    throw error;
  }
  const second = await migrateWithProgress(run, await Inquiry.readCases(run.context, replanned));
  return {
    ...second,
    migrated: [...first.migrated, ...second.migrated],
    refused: [...refusedOtherwise, ...second.refused],
    changed: [...first.changed, ...second.changed],
    receipts: [...first.receipts, ...second.receipts],
  };
}

function toBatchReport(
  { conversations }: GuidedChats,
  { toTry, removed }: AnsweredChats,
  result: BatchResult,
): BatchReport {
  const { migrated, refused, remaining } = result;
  const idsToTry = new Set(toTry.map(({ conversationId }) => conversationId));
  const removedFrom = new Map(removed.map(({ conversationId, preview }) => [conversationId, preview.removedFrom]));
  const skipped = [...conversations.values()]
    .filter(({ conversationId }) => !idsToTry.has(conversationId))
    .map(({ conversationId, status }) => ({ conversationId, status, removedFrom: removedFrom.get(conversationId) }));
  return { migrated, refused, skipped, remaining };
}

async function summariseGuidedRun(
  { context, say, flags }: GuidedRun,
  found: GuidedChats,
  answered: AnsweredChats,
  result: BatchResult,
): Promise<void> {
  const errors = new Map(result.refused.map(({ conversationId, error }) => [conversationId, error]));
  const typedOptions = new Map(found.requests.map(({ conversationId, options }) => [conversationId, options]));
  const refused = answered.toTry.filter(({ conversationId }) => errors.has(conversationId));
  // The user's answers are not stored, so the suggested commands start from the flags that were typed.
  const leftOver = [...answered.passedOver, ...refused].map(({ conversationId, options: { into } }) => ({
    conversationId,
    options: { ...typedOptions.get(conversationId), into },
    error: errors.get(conversationId),
  }));
  printGuidedSummary(context.terminal, say, {
    changed: result.changed,
    leftOver: await groupLeftOver(context, say, leftOver, flags),
    upToDateCount: result.migrated.length - result.changed.length,
    removed: answered.removed,
    remainingCount: result.remaining.length,
    backups: result.receipts.flatMap(({ backup }) => backup ?? []),
    isDryRun: Boolean(flags.dryRun),
  });
}

/** Prints what `migrate --json` prints without `--yes`: for a single id, only its migration or its refusal. */
function printGuidedJson({ terminal }: CommandContext, ids: string[], report: BatchReport): void {
  if (ids.length !== 1) {
    terminal.json(report);
    return;
  }
  const [refusal] = report.refused;
  if (refusal) throw fromErrorObject(refusal.error);
  terminal.json(report.migrated[0]);
}

async function findAskAndMigrate(run: GuidedRun, ids: string[]): Promise<ExitCode> {
  const { context, say, flags, hasIds } = run;
  const found = await (hasIds ? findTypedChats(context, ids, flags) : findAndAnnounceAllChats(context, say, flags));
  const hasUnmigrated = [...found.conversations.values()].some(({ migration, turns }) => !migration && turns.total > 0);
  if (!flags.yes && hasUnmigrated) context.terminal.line(say("guided.promise"));
  const answered = await answerAllQuestions(run, found);
  const waitsForApps = !flags.yes && !flags.dryRun;
  const result = await (waitsForApps
    ? migrateOnceAppsAreClosed(run, answered.toTry)
    : migrateWithProgress(run, answered.toTry));
  if (context.json) printGuidedJson(context, ids, toBatchReport(found, answered, result));
  else if (found.requests.length > 0) await summariseGuidedRun(run, found, answered, result);
  return result.refused.length + result.remaining.length > 0 ? Exit.failed : Exit.done;
}

/** Works on the conversations that `ids` name, or with no ids on all that `--all` covers. */
export async function runGuidedMigrate(
  context: CommandContext,
  ids: string[],
  typedFlags: MigrateFlags,
): Promise<ExitCode> {
  keepHeapSmall();
  const say = createTranslator(detectLanguage(context.places.machine.env));
  const cwd = typedFlags.cwd && resolve(typedFlags.cwd);
  // A mistyped `--cwd` would otherwise pass for a project that is gone, and be given a stand-in.
  if (cwd && !(await findWorkspace(cwd))) {
    throw new RpcError(ErrorCode.invalidParams, say("folder.notFound", { folder: cwd }));
  }
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  try {
    return await findAskAndMigrate({ context, say, flags: { ...typedFlags, cwd }, hasIds: ids.length > 0 }, ids);
  } catch (error) {
    if (!(error instanceof StoppedByUser)) throw error;
    context.terminal.line(say("guided.cancelled"));
    return Exit.failed;
  }
}
