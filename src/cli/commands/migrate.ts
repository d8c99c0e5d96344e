// `migrate` with ids or `--all`, and no question: whatever the flags do not answer is refused.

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

/** `unused` are the skipped ones that have no turns, and that `status` does not show. */
type Selection = Pick<Outcome, "skipped"> & { targets: Target[]; unused: Set<string> };

async function migrateNamed(context: Context, typedId: string, given: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const { conversationId, title } = await nameOf(context, typedId);
  const request = await requestForOne(context, conversationId, given);
  const { receipts, ...migrated } = await migrateOne(context, request);
  if (json) {
    terminal.json(migrated.migration);
    return Exit.done;
  }
  printMigration(terminal, migrated, { ...request, title });
  printReceipts(terminal, receipts);
  if (given.repair && migrated.wasInOrder) {
    terminal.line("Next:", nextAfterNoRepair(given, conversationId));
    return Exit.done;
  }
  printReadOnly(terminal, inEnglish, [{ ...request, title, ...migrated }]);
  terminal.line("Next:", nextAfterMigrating(request.options, conversationId));
  return Exit.done;
}

/** With an app named, one that is in order is reported too, with its chat there. */
function isWorthTrying({ status, turns }: Conversation, { options, preview }: Case): boolean {
  if (status === "ambiguous") return false;
  if (status === "missing") return Boolean(options.recap) && turns.total > 0;
  return Boolean(options.into) || !needsNothing(preview);
}

/** Every conversation whose chain is known, less those that the user has removed and those that need nothing. */
async function selectAll(context: Context, given: CommandOptions): Promise<Selection> {
  const { conversations, problems } = await listAll(context, given.source);
  context.terminal.problems(problems);
  const cases = await Inquiry.look(context, await requestsForAll(context, conversations, given));
  const byId = new Map(cases.map((each) => [each.conversationId, each]));
  const selection: Selection = { targets: [], skipped: [], unused: new Set() };
  for (const conversation of conversations) {
    const { conversationId, status, turns } = conversation;
    const found = byId.get(conversationId);
    const removedFrom = found?.preview.removedFrom;
    if (found && !removedFrom && isWorthTrying(conversation, found)) selection.targets.push(found);
    else selection.skipped.push({ conversationId, status, removedFrom });
    if (turns.total === 0) selection.unused.add(conversationId);
  }
  return selection;
}

async function selectNamed(context: Context, typedIds: string[], given: CommandOptions): Promise<Selection> {
  const targets: Target[] = [];
  for (const name of await namesOf(context, typedIds)) {
    targets.push({ ...(await requestAmongSeveral(context, name, given)), title: name.title });
  }
  return { targets, skipped: [], unused: new Set() };
}

function listenerFor({ terminal, json }: Context, total: number): BatchListener {
  return {
    onStart: (target, number) => terminal.progress(`[${number}/${total}] ${named(target)}`),
    onMigrated: json ? undefined : (target, migrated) => printMigration(terminal, migrated, target),
    onInterrupt: () => terminal.note("Stopping after the current conversation."),
  };
}

/** With no ids, migrates all that can be. */
export async function migrate(context: Context, ids: string[], typedOptions: CommandOptions): Promise<ExitCode> {
  const { terminal, json } = context;
  const given = { ...typedOptions, cwd: typedOptions.cwd && resolve(typedOptions.cwd) };
  if (ids.length === 1 && ids[0] !== undefined) return migrateNamed(context, ids[0], given);
  keepHeapSmall();
  const { targets, skipped, unused } = await (ids.length > 0
    ? selectNamed(context, ids, given)
    : selectAll(context, given));
  const { migrated, refused, remaining, returned, receipts } = await migrateBatch(
    context,
    targets,
    listenerFor(context, targets.length),
  );
  const outcome: Outcome = { migrated, refused, skipped, remaining };
  const exitCode = refused.length + remaining.length > 0 ? Exit.failed : Exit.done;
  if (json) {
    terminal.json(outcome);
    return exitCode;
  }
  const errors = new Map(refused.map(({ conversationId, error }) => [conversationId, error]));
  const left = targets.flatMap((target) =>
    errors.has(target.conversationId) ? { ...target, error: errors.get(target.conversationId) } : [],
  );
  printReceipts(terminal, receipts);
  printReadOnly(terminal, inEnglish, returned);
  printRefusals(terminal, await groupLeftOver(context, inEnglish, left, given));
  printSummary(
    terminal,
    { ...outcome, skipped: skipped.filter(({ conversationId }) => !unused.has(conversationId)) },
    returned,
    given,
  );
  return exitCode;
}
