// `migrate` with ids or `--all`. It asks nothing, and refuses a conversation that needs an answer which no flag gives.

import { resolve } from "node:path";
import { inEnglish } from "../../language/translator.ts";
import { needsNothing } from "../../migration/preview.ts";
import { type Case, Inquiry } from "../../operations/inquiry.ts";
import { migrateOne } from "../../operations/migrate.ts";
import { keepHeapSmall } from "../../process/heap.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { named } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printReadOnly } from "../guided/summary.ts";
import { printReceipts } from "../host-changes.ts";
import { groupLeftOver } from "../left-over.ts";
import {
  nextAfterMigrating,
  nextAfterNoRepair,
  type Outcome,
  printMigration,
  printRefusals,
  printSummary,
} from "../migrate-output.ts";
import { type CommandOptions, listAll, requestAmongSeveral, requestForOne, requestsForAll } from "../selection.ts";
import { nameOf, namesOf } from "../typed-ids.ts";
import { type BatchListener, migrateBatch, type Target } from "./migrate-batch.ts";

/** `emptyIds` are the conversations with no turns. `status` does not list them, so the summary does not count them. */
type Selection = Pick<Outcome, "skipped"> & { targets: Target[]; emptyIds: Set<string> };

async function migrateNamed(context: Context, typedId: string, flags: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { conversationId, title } = await nameOf(context, typedId);
  const request = await requestForOne(context, conversationId, flags);
  const { receipts, ...migrated } = await migrateOne(context, request);
  if (json) {
    terminal.json(migrated.migration);
    return Exit.done;
  }
  printMigration(terminal, migrated, { ...request, title });
  printReceipts(terminal, receipts);
  if (flags.repair && migrated.wasInOrder) {
    terminal.line("Next:", nextAfterNoRepair(flags, conversationId));
    return Exit.done;
  }
  printReadOnly(terminal, inEnglish, [{ ...request, title, ...migrated }]);
  terminal.line("Next:", nextAfterMigrating(request.options, conversationId));
  return Exit.done;
}

/**
 * Whether `--all` takes a conversation. If `--into` names an app, it also takes one that is up to date, so that its
 * chat in that app is reported.
 */
function isWorthTrying({ status, turns }: Conversation, { options, preview }: Case): boolean {
  if (status === "ambiguous") return false;
  if (status === "missing") return Boolean(options.recap) && turns.total > 0;
  return Boolean(options.into) || !needsNothing(preview);
}

/** Selects every conversation whose chain is known, except those that the user has removed or that need nothing. */
async function selectAll(context: Context, flags: CommandOptions): Promise<Selection> {
  const { conversations, problems } = await listAll(context, flags.source);
  context.terminal.problems(problems);
  const cases = await Inquiry.look(context, await requestsForAll(context, conversations, flags));
  const byId = new Map(cases.map((each) => [each.conversationId, each]));
  const selection: Selection = { targets: [], skipped: [], emptyIds: new Set() };
  for (const conversation of conversations) {
    const { conversationId, status, turns } = conversation;
    const planned = byId.get(conversationId);
    const removedFrom = planned?.preview.removedFrom;
    if (planned && !removedFrom && isWorthTrying(conversation, planned)) selection.targets.push(planned);
    else selection.skipped.push({ conversationId, status, removedFrom });
    if (turns.total === 0) selection.emptyIds.add(conversationId);
  }
  return selection;
}

async function selectNamed(context: Context, typedIds: string[], flags: CommandOptions): Promise<Selection> {
  const targets: Target[] = [];
  for (const name of await namesOf(context, typedIds)) {
    targets.push({ ...(await requestAmongSeveral(context, name, flags)), title: name.title });
  }
  return { targets, skipped: [], emptyIds: new Set() };
}

function listenerFor({ terminal, json }: Context, total: number): BatchListener {
  return {
    onStart: (target, number) => terminal.progress(`[${number}/${total}] ${named(target)}`),
    onMigrated: json ? undefined : (target, migrated) => printMigration(terminal, migrated, target),
    onInterrupt: () => terminal.note("Stopping after the current conversation."),
  };
}

async function migrateSelection(context: Context, selection: Selection, flags: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { targets, skipped, emptyIds } = selection;
  const listener = listenerFor(context, targets.length);
  const { migrated, refused, remaining, changed, receipts } = await migrateBatch(context, targets, listener);
  const report: Outcome = { migrated, refused, skipped, remaining };
  const exitCode = refused.length + remaining.length > 0 ? Exit.failed : Exit.done;
  if (json) {
    terminal.json(report);
    return exitCode;
  }
  const errors = new Map(refused.map(({ conversationId, error }) => [conversationId, error]));
  const leftOver = targets
    .filter(({ conversationId }) => errors.has(conversationId))
    .map((target) => ({ ...target, error: errors.get(target.conversationId) }));
  printReceipts(terminal, receipts);
  printReadOnly(terminal, inEnglish, changed);
  printRefusals(terminal, await groupLeftOver(context, inEnglish, leftOver, flags));
  const skippedWithTurns = skipped.filter(({ conversationId }) => !emptyIds.has(conversationId));
  printSummary(terminal, { ...report, skipped: skippedWithTurns }, changed, flags);
  return exitCode;
}

/** Migrates the conversations that `ids` name, or with no ids all that can be migrated. */
export async function migrate(context: Context, ids: string[], typedFlags: CommandOptions): Promise<ExitCode> {
  const flags = { ...typedFlags, cwd: typedFlags.cwd && resolve(typedFlags.cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateNamed(context, ids[0], flags);
  keepHeapSmall();
  const selection = ids.length > 0 ? await selectNamed(context, ids, flags) : await selectAll(context, flags);
  return migrateSelection(context, selection, flags);
}
