// The guided command, which is `migrate` alone or with `--yes`. It finds the chats, gets every question answered, and
// only then migrates them.

import { resolve } from "node:path";
import { partition } from "es-toolkit";
import { type Say, translator } from "../../language/translator.ts";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { type Case, Inquiry, type Left, RECOMMENDED } from "../../operations/inquiry.ts";
import { lookAtAll } from "../../operations/looks.ts";
import { keepHeapSmall } from "../../process/heap.ts";
import { ErrorCode, fromErrorObject, RpcError } from "../../rpc/errors.ts";
import { findWorkspace } from "../../shared/find-workspace.ts";
import { languageOf } from "../../shared/language.ts";
import { type BatchResult, migrateBatch } from "../commands/migrate-batch.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { groupLeftOver, isForRunningApp } from "../left-over.ts";
import type { Outcome } from "../migrate-output.ts";
import type { CommandOptions } from "../selection.ts";
import { askQuestions } from "./ask-questions.ts";
import { askWhere } from "./ask-where.ts";
import { Dialogue, Stopped } from "./dialogue.ts";
import { type FoundChats, findAllChats, findNamedChats } from "./find-chats.ts";
import { titled } from "./listing.ts";
import { printGuidedSummary } from "./summary.ts";
import { waitForApps } from "./wait-for-apps.ts";

/** The chats, once no question is open. */
type Settled = {
  /** The chats that go to the batch. Some are sure to be refused, and go there so that the refusal is reported. */
  toTry: Case[];
  /** The chats that are left as they are, which does not fail the command. */
  passedOver: Left[];
  /** The chats that the user has taken out of an app. They come back only if they are named. */
  removed: Case[];
};

/** `hasIds` says whether the user has named the chats. */
type Run = { context: Context; say: Say; flags: CommandOptions; hasIds: boolean };

/**
 * Whether a chat that no answer has brought back is skipped, rather than refused. It is skipped if the user chose to
 * leave it. With `--yes` nobody has chosen, so it is skipped only where `--all` would skip it.
 */
function isPassedOver({ cause, isByChoice }: Left, { flags, hasIds }: Run): boolean {
  if (!flags.yes) return isByChoice;
  return !hasIds && (cause.kind === "ambiguous" || cause.kind === "missing");
}

async function settle(run: Run, { conversations, requests }: FoundChats): Promise<Settled> {
  const { context, say, flags, hasIds } = run;
  const dialogue = flags.yes ? undefined : new Dialogue(context.terminal, say);
  const asksForApp = dialogue && !flags.into;
  const cases = asksForApp
    ? await askWhere(context, dialogue, conversations, requests)
    : await Inquiry.look(context, requests);
  const [removed, wanted] = partition(cases, ({ preview }) => !hasIds && preview.removedFrom !== undefined);
  const inquiry = new Inquiry(context, wanted);
  if (dialogue) await askQuestions(context, dialogue, inquiry);
  else await inquiry.answerAll(RECOMMENDED);
  const [passedOver, toRefuse] = partition(inquiry.left, (each) => isPassedOver(each, run));
  return { toTry: [...inquiry.cases, ...toRefuse], passedOver, removed };
}

function migrateAll({ context, say }: Run, cases: Case[]): Promise<BatchResult> {
  const { terminal } = context;
  return migrateBatch(context, cases, {
    onStart: (target, done) =>
      terminal.progress(say("guided.progress", { done, total: cases.length, title: titled(say, target) })),
    onInterrupt: () => terminal.note(say("guided.stopping")),
  });
}

/** Waits until the apps are closed. If it had to wait, it plans again, since the user may have chatted on meanwhile. */
async function replanAfterWaiting({ context, say }: Run, cases: Case[]): Promise<Case[]> {
  const hasWaited = await waitForApps(context, say, cases);
  if (!hasWaited) return cases;
  await lookAtAll(context.catalog, HOSTS_ONLY);
  return Inquiry.look(context, cases);
}

/** If the user opens an app again in the middle of the run, its chats are refused, and get one more wait and try. */
async function migrateWhenClosed(run: Run, cases: Case[]): Promise<BatchResult> {
  const first = await migrateAll(run, await replanAfterWaiting(run, cases));
  const [refusedByApp, refusedOtherwise] = partition(first.refused, ({ error }) => isForRunningApp(error));
  const wasInterrupted = first.remaining.length > 0;
  if (refusedByApp.length === 0 || wasInterrupted) return first;

  const idsToRetry = refusedByApp.map(({ conversationId }) => conversationId);
  const toRetry = cases.filter(({ conversationId }) => idsToRetry.includes(conversationId));
  let replanned: Case[];
  try {
    replanned = await replanAfterWaiting(run, toRetry);
  } catch (error) {
    // The first try may have changed something, so a Ctrl-C at this point still has to end with its summary.
    if (error instanceof Stopped) return first;
    throw error;
  }
  const second = await migrateAll(run, await Inquiry.look(run.context, replanned));
  return {
    ...second,
    migrated: [...first.migrated, ...second.migrated],
    refused: [...refusedOtherwise, ...second.refused],
    changed: [...first.changed, ...second.changed],
    receipts: [...first.receipts, ...second.receipts],
  };
}

function outcomeOf({ conversations }: FoundChats, { toTry, removed }: Settled, result: BatchResult): Outcome {
  const { migrated, refused, remaining } = result;
  const idsToTry = new Set(toTry.map(({ conversationId }) => conversationId));
  const removedFrom = new Map(removed.map(({ conversationId, preview }) => [conversationId, preview.removedFrom]));
  const skipped = [...conversations.values()]
    .filter(({ conversationId }) => !idsToTry.has(conversationId))
    .map(({ conversationId, status }) => ({ conversationId, status, removedFrom: removedFrom.get(conversationId) }));
  return { migrated, refused, skipped, remaining };
}

async function summarise(
  { context, say, flags }: Run,
  found: FoundChats,
  answered: Settled,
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
function printJson({ terminal }: Context, ids: string[], report: Outcome): void {
  if (ids.length !== 1) {
    terminal.json(report);
    return;
  }
  const [refusal] = report.refused;
  if (refusal) throw fromErrorObject(refusal.error);
  terminal.json(report.migrated[0]);
}

async function guide(run: Run, ids: string[]): Promise<ExitCode> {
  const { context, say, flags, hasIds } = run;
  const found = await (hasIds ? findNamedChats(context, ids, flags) : findAllChats(context, say, flags));
  const hasUnmigrated = [...found.conversations.values()].some(({ migration, turns }) => !migration && turns.total > 0);
  if (!flags.yes && hasUnmigrated) context.terminal.line(say("guided.promise"));
  const answered = await settle(run, found);
  const waitsForApps = !flags.yes && !flags.dryRun;
  const result = await (waitsForApps ? migrateWhenClosed(run, answered.toTry) : migrateAll(run, answered.toTry));
  if (context.json) printJson(context, ids, outcomeOf(found, answered, result));
  else if (found.requests.length > 0) await summarise(run, found, answered, result);
  return result.refused.length + result.remaining.length > 0 ? Exit.failed : Exit.done;
}

/** Works on the conversations that `ids` name, or with no ids on all that `--all` covers. */
export async function bringBack(context: Context, ids: string[], typedFlags: CommandOptions): Promise<ExitCode> {
  keepHeapSmall();
  const say = translator(languageOf(context.places.machine.env));
  const cwd = typedFlags.cwd && resolve(typedFlags.cwd);
  // A mistyped `--cwd` would otherwise pass for a project that is gone, and be given a stand-in.
  if (cwd && !(await findWorkspace(cwd))) {
    throw new RpcError(ErrorCode.invalidParams, say("folder.notFound", { folder: cwd }));
  }
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  try {
    return await guide({ context, say, flags: { ...typedFlags, cwd }, hasIds: ids.length > 0 }, ids);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    context.terminal.line(say("guided.cancelled"));
    return Exit.failed;
  }
}
