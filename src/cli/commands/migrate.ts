// `migrate` with ids or `--all`. It asks nothing, and refuses a conversation that needs an answer which no flag gives.

import { resolve } from "node:path";
import { inEnglish } from "../../language/translator.ts";
import { needsNothing } from "../../migration/preview.ts";
import { Inquiry, type MigrationCase } from "../../operations/inquiry.ts";
import { migrateOne } from "../../operations/migrate.ts";
import { keepHeapSmall } from "../../process/heap.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { printReceipts } from "../app-changes.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { formatTitleAndId } from "../conversation-labels.ts";
import { printReadOnlyChats } from "../guided/summary.ts";
import { groupLeftOver } from "../left-over.ts";
import { type BatchListener, type BatchTarget, migrateBatch } from "../migrate-batch.ts";
import {
  type BatchReport,
  describeNextAfterMigrating,
  describeNextAfterNoRepair,
  printBatchSummary,
  printMigration,
  printRefusals,
} from "../migrate-output.ts";
import {
  listMigrationScope,
  type MigrateFlags,
  prepareRequestInBatch,
  prepareRequestsForScope,
  prepareSingleRequest,
} from "../migration-requests.ts";
import { findTypedName, findTypedNames } from "../typed-ids.ts";

/** `emptyIds` are the conversations with no turns. `status` does not list them, so the summary does not count them. */
type BatchSelection = Pick<BatchReport, "skipped"> & { targets: BatchTarget[]; emptyIds: Set<string> };

async function migrateSingleConversation(
  context: CommandContext,
  typedId: string,
  flags: MigrateFlags,
): Promise<ExitCode> {
  const { terminal, json } = context;
  const { conversationId, title } = await findTypedName(context, typedId);
  const request = await prepareSingleRequest(context, conversationId, flags);
  const { receipts, ...migrated } = await migrateOne(context, request);
  if (json) {
    terminal.json(migrated.migration);
    return Exit.done;
  }
  printMigration(terminal, migrated, { ...request, title });
  printReceipts(terminal, receipts);
  if (flags.repair && migrated.wasInOrder) {
    terminal.line("Next:", describeNextAfterNoRepair(flags, conversationId));
    return Exit.done;
  }
  printReadOnlyChats(terminal, inEnglish, [{ ...request, title, ...migrated }]);
  terminal.line("Next:", describeNextAfterMigrating(request.options, conversationId));
  return Exit.done;
}

/**
 * Whether `--all` takes a conversation. If `--into` names an app, it also takes one that is up to date, so that its
 * chat in that app is reported.
 */
function isWorthTrying({ status, turns }: Conversation, { options, preview }: MigrationCase): boolean {
  if (status === "ambiguous") return false;
  if (status === "missing") return Boolean(options.recap) && turns.total > 0;
  return Boolean(options.into) || !needsNothing(preview);
}

/** Selects every conversation whose chain is known, except those that the user has removed or that need nothing. */
async function selectAllForBatch(context: CommandContext, flags: MigrateFlags): Promise<BatchSelection> {
  const { conversations, problems } = await listMigrationScope(context, flags.source);
  context.terminal.problems(problems);
  const cases = await Inquiry.readCases(context, await prepareRequestsForScope(context, conversations, flags));
  const byId = new Map(cases.map((each) => [each.conversationId, each]));
  const selection: BatchSelection = { targets: [], skipped: [], emptyIds: new Set() };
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

async function selectTypedForBatch(
  context: CommandContext,
  typedIds: string[],
  flags: MigrateFlags,
): Promise<BatchSelection> {
  const targets: BatchTarget[] = [];
  for (const name of await findTypedNames(context, typedIds)) {
    targets.push({ ...(await prepareRequestInBatch(context, name, flags)), title: name.title });
  }
  return { targets, skipped: [], emptyIds: new Set() };
}

function createBatchListener({ terminal, json }: CommandContext, total: number): BatchListener {
  return {
    onStart: (target, number) => terminal.progress(`[${number}/${total}] ${formatTitleAndId(target)}`),
    onMigrated: json ? undefined : (target, migrated) => printMigration(terminal, migrated, target),
    onInterrupt: () => terminal.note("Stopping after the current conversation."),
  };
}

async function migrateSelection(
  context: CommandContext,
  selection: BatchSelection,
  flags: MigrateFlags,
): Promise<ExitCode> {
  const { terminal, json } = context;
  const { targets, skipped, emptyIds } = selection;
  const listener = createBatchListener(context, targets.length);
  const { migrated, refused, remaining, changed, receipts } = await migrateBatch(context, targets, listener);
  const report: BatchReport = { migrated, refused, skipped, remaining };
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
  printReadOnlyChats(terminal, inEnglish, changed);
  printRefusals(terminal, await groupLeftOver(context, inEnglish, leftOver, flags));
  const skippedWithTurns = skipped.filter(({ conversationId }) => !emptyIds.has(conversationId));
  printBatchSummary(terminal, { ...report, skipped: skippedWithTurns }, changed, flags);
  return exitCode;
}

/** Migrates the conversations that `ids` name, or with no ids all that can be migrated. */
export async function runMigrateSubcommand(
  context: CommandContext,
  ids: string[],
  typedFlags: MigrateFlags,
): Promise<ExitCode> {
  const flags = { ...typedFlags, cwd: typedFlags.cwd && resolve(typedFlags.cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateSingleConversation(context, ids[0], flags);
  keepHeapSmall();
  const selection =
    ids.length > 0 ? await selectTypedForBatch(context, ids, flags) : await selectAllForBatch(context, flags);
  return migrateSelection(context, selection, flags);
}
