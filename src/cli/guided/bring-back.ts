// `migrate` alone, or with `--yes`: finds the chats, has each question answered, and then writes once.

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

/** `tried` go to the batch, also those that it is sure to refuse. `removed` are those that the user took out of an app. */
type Settled = { tried: Case[]; left: Left[]; removed: Case[] };

type Run = { context: Context; say: Say; given: CommandOptions; areNamed: boolean };

/** With `--yes`, a chat is passed over only where `--all` would pass it over. Any other is refused. */
function isPassedOver({ cause, isByChoice }: Left, { given, areNamed }: Run): boolean {
  if (!given.yes) return isByChoice;
  return !areNamed && (cause.kind === "ambiguous" || cause.kind === "missing");
}

async function settle(run: Run, { conversations, requests }: FoundChats): Promise<Settled> {
  const { context, say, given, areNamed } = run;
  const dialogue = given.yes ? undefined : new Dialogue(context.terminal, say);
  const asksWhere = dialogue && !given.into;
  const cases = await (asksWhere
    ? askWhere(context, dialogue, conversations, requests)
    : Inquiry.look(context, requests));
  const [removed, wanted] = partition(cases, ({ preview }) => !areNamed && preview.removedFrom !== undefined);
  const inquiry = new Inquiry(context, wanted);
  await (dialogue ? askQuestions(context, dialogue, inquiry) : inquiry.answerAll(RECOMMENDED));
  const [left, refused] = partition(inquiry.left, (each) => isPassedOver(each, run));
  return { tried: [...inquiry.cases, ...refused], left, removed };
}

function migrateAll({ context, say }: Run, cases: Case[]): Promise<BatchResult> {
  const { terminal } = context;
  return migrateBatch(context, cases, {
    onStart: (target, done) =>
      terminal.progress(say("guided.progress", { done, total: cases.length, title: titled(say, target) })),
    onInterrupt: () => terminal.note(say("guided.stopping")),
  });
}

/** Whatever was said in the app while it was waited for is brought along, so the plans are made again. */
async function replanAfterWaiting({ context, say }: Run, cases: Case[]): Promise<Case[]> {
  if (!(await waitForApps(context, say, cases))) return cases;
  await lookAtAll(context.catalog, HOSTS_ONLY);
  return Inquiry.look(context, cases);
}

/** An app that is opened again in the middle of the run is waited for once more. */
async function migrateWhenClosed(run: Run, cases: Case[]): Promise<BatchResult> {
  const result = await migrateAll(run, await replanAfterWaiting(run, cases));
  const [waiting, refused] = partition(result.refused, ({ error }) => isForRunningApp(error));
  if (waiting.length === 0 || result.remaining.length > 0) return result;
  const again = cases.filter((each) => waiting.some(({ conversationId }) => conversationId === each.conversationId));
  const stopped = (error: unknown): undefined => {
    if (!(error instanceof Stopped)) throw error;
  };
  const replanned = await replanAfterWaiting(run, again).catch(stopped);
  if (!replanned) return result;
  const second = await migrateAll(run, await Inquiry.look(run.context, replanned));
  return {
    ...second,
    migrated: [...result.migrated, ...second.migrated],
    refused: [...refused, ...second.refused],
    returned: [...result.returned, ...second.returned],
    receipts: [...result.receipts, ...second.receipts],
  };
}

function outcomeOf({ conversations }: FoundChats, { tried, removed }: Settled, result: BatchResult): Outcome {
  const { migrated, refused, remaining } = result;
  const triedIds = new Set(tried.map(({ conversationId }) => conversationId));
  const removedFrom = new Map(removed.map(({ conversationId, preview }) => [conversationId, preview.removedFrom]));
  const skipped = [...conversations.values()].flatMap(({ conversationId, status }) =>
    triedIds.has(conversationId) ? [] : { conversationId, status, removedFrom: removedFrom.get(conversationId) },
  );
  return { migrated, refused, skipped, remaining };
}

async function summarise(
  { context, say, given }: Run,
  found: FoundChats,
  settled: Settled,
  result: BatchResult,
): Promise<void> {
  const errors = new Map(result.refused.map(({ conversationId, error }) => [conversationId, error]));
  const typed = new Map(found.requests.map(({ conversationId, options }) => [conversationId, options]));
  const notBack = [...settled.left, ...settled.tried.filter(({ conversationId }) => errors.has(conversationId))];
  // The answers that were given are not stored, so the advice starts from what was typed.
  const left = notBack.map(({ conversationId, options: { into } }) => ({
    conversationId,
    options: { ...typed.get(conversationId), into },
    error: errors.get(conversationId),
  }));
  printGuidedSummary(context.terminal, say, {
    returned: result.returned,
    left: await groupLeftOver(context, say, left, given),
    inOrder: result.migrated.length - result.returned.length,
    removed: settled.removed,
    remaining: result.remaining.length,
    backups: result.receipts.flatMap(({ backup }) => backup ?? []),
    isDryRun: Boolean(given.dryRun),
  });
}

function printJson({ terminal }: Context, ids: string[], outcome: Outcome): void {
  const [refusal] = outcome.refused;
  if (ids.length !== 1) terminal.json(outcome);
  else if (refusal) throw fromErrorObject(refusal.error);
  else terminal.json(outcome.migrated[0]);
}

async function guide(run: Run, ids: string[]): Promise<ExitCode> {
  const { context, say, given, areNamed } = run;
  const found = await (areNamed ? findNamedChats(context, ids, given) : findAllChats(context, say, given));
  const hasNews = [...found.conversations.values()].some(({ migration, turns }) => !migration && turns.total > 0);
  if (!given.yes && hasNews) context.terminal.line(say("guided.promise"));
  const settled = await settle(run, found);
  const waits = !given.yes && !given.dryRun;
  const result = await (waits ? migrateWhenClosed(run, settled.tried) : migrateAll(run, settled.tried));
  if (context.json) printJson(context, ids, outcomeOf(found, settled, result));
  else if (found.requests.length > 0) await summarise(run, found, settled, result);
  return result.refused.length + result.remaining.length > 0 ? Exit.failed : Exit.done;
}

/** With no `ids`, for all that `--all` covers. */
export async function bringBack(context: Context, ids: string[], typed: CommandOptions): Promise<ExitCode> {
  keepHeapSmall();
  const say = translator(languageOf(context.places.machine.env));
  const cwd = typed.cwd && resolve(typed.cwd);
  // It would otherwise pass for a project that is gone, and be given a stand-in.
  if (cwd && !(await findWorkspace(cwd)))
    throw new RpcError(ErrorCode.invalidParams, say("folder.notFound", { folder: cwd }));
  context.describeProgress = (done, total) => say("guided.reading", { done, total });
  try {
    return await guide({ context, say, given: { ...typed, cwd }, areNamed: ids.length > 0 }, ids);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    context.terminal.line(say("guided.cancelled"));
    return Exit.failed;
  }
}
