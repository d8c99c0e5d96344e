// Prints the results of migrations, in English. The guided command has its own summary, in guided/summary.ts.
import { appNamed } from "../migration/apps/apps.ts";
import { describeFidelity } from "../migration/describe-migration.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { MigrationResult } from "../operations/migrate.ts";
import type { Conversation, Into, Migration } from "../protocol/schemas.ts";
import type { ErrorObject } from "../rpc/errors.ts";
import { formatTitleAndId, STATUS_LABELS } from "./conversation-labels.ts";
import type { LeftOverGroup } from "./left-over.ts";
import type { Terminal } from "./terminal.ts";

/** What became of each conversation in a run over several. `--json` prints this as it is. */
export type BatchReport = {
  migrated: Migration[];
  refused: { conversationId: string; error: ErrorObject }[];
  /** The conversations that were not tried. `removedFrom` is the app that the user has taken one out of. */
  skipped: (Pick<Conversation, "conversationId" | "status"> & { removedFrom?: Into })[];
  /** The ids of the conversations that were not reached, because the run was interrupted. */
  remaining: string[];
};

const MIGRATION_VERBS = {
  migration: { needless: "Up to date", foreseen: "Would migrate", done: "Migrated" },
  repair: { needless: "Nothing to repair in", foreseen: "Would repair", done: "Repaired" },
};

const GONE_FOLDER_HINT =
  "Add --map OLD=NEW for a project that has moved. This uses empty stand-ins, read-only without --mode:";

function chooseMigrationVerbs({ repair }: MigrationOptions): (typeof MIGRATION_VERBS)["repair"] {
  return repair ? MIGRATION_VERBS.repair : MIGRATION_VERBS.migration;
}

function describeMigrationState({ migration, wasInOrder }: MigrationResult, options: MigrationOptions): string {
  const verbs = chooseMigrationVerbs(options);
  if (wasInOrder) return verbs.needless;
  return migration.dryRun ? verbs.foreseen : verbs.done;
}

export function printMigration(
  terminal: Terminal,
  migrated: MigrationResult,
  { title, options }: { title: string; options: MigrationOptions },
): void {
  const { migration } = migrated;
  const { conversationId, fidelity, losses, notes = [] } = migration;
  terminal.line(
    { text: describeMigrationState(migrated, options), tone: fidelity === "partial" ? "yellow" : "green" },
    `${formatTitleAndId({ title, conversationId })}: ${describeFidelity(migration)}`,
  );
  for (const text of [...losses.map(({ message }) => message), ...notes]) terminal.indented(1, text);
}

export function printRefusals(terminal: Terminal, groups: LeftOverGroup[]): void {
  for (const { kind, cause, details, chats, command } of groups) {
    terminal.line({ text: "Refused:", tone: "red" }, cause);
    for (const chat of chats)
      terminal.indented(1, chat.folder ? `${formatTitleAndId(chat)}: ${chat.folder}` : formatTitleAndId(chat));
    for (const detail of details) terminal.indented(1, detail);
    if (kind === "folder_gone") terminal.indented(1, GONE_FOLDER_HINT);
    if (command) terminal.command(1, "Run:", command);
    if (kind !== "ambiguous") continue;
    for (const { conversationId } of chats) terminal.indented(1, `Run: codex-bridge explain ${conversationId}`);
  }
}

/** Gives the text of the `Next:` line. `id` is the conversation's id, if only one was migrated. */
export function describeNextAfterMigrating({ dryRun, into }: MigrationOptions, id = "ID"): string {
  if (dryRun) return "run the same command without --dry-run";
  if (into) return appNamed(into).nextStep(id);
  return `codex-bridge resume ${id}, or open it in your ACP client, or send "/migrate ${id}" in an empty thread there`;
}

/** Gives the text of the `Next:` line for a session in which `repair` has found nothing to do. */
export function describeNextAfterNoRepair({ refused }: MigrationOptions, id: string): string {
  if (refused) return `codex-bridge resume ${id}, and send a prompt. Only a copy that was refused too can give up more`;
  return `if the service refuses it all the same, run codex-bridge repair ${id} --refused`;
}

function describeWhySkipped({ status, removedFrom }: BatchReport["skipped"][number]): string {
  if (removedFrom) return `removed in ${appNamed(removedFrom).title}`;
  return status === "migrated" ? "already migrated" : STATUS_LABELS[status].label;
}

/** Gives a text such as "3 migrated (1 partial), 0 refused, 2 ambiguous". */
function describeBatchCounts(
  { migrated, refused, skipped }: BatchReport,
  changed: MigrationResult[],
  options: MigrationOptions,
): string {
  const done = chooseMigrationVerbs(options).done.toLowerCase();
  const verb = options.dryRun ? `would be ${done}` : done;
  const partial = changed.filter(({ migration }) => migration.fidelity === "partial").length;
  const partialNote = partial > 0 ? ` (${partial} partial)` : "";
  const counts = [`${changed.length} ${verb}${partialNote}`, `${refused.length} refused`];
  if (changed.length < migrated.length) counts.push(`${migrated.length - changed.length} up to date`);
  for (const [why, alike] of Map.groupBy(skipped, describeWhySkipped)) counts.push(`${alike.length} ${why}`);
  return counts.join(", ");
}

/** `changed` are the migrated conversations that were not up to date already. */
export function printBatchSummary(
  terminal: Terminal,
  report: BatchReport,
  changed: MigrationResult[],
  options: MigrationOptions,
): void {
  const { migrated, skipped, remaining } = report;
  terminal.line(`Summary: ${describeBatchCounts(report, changed, options)}.`);
  if (skipped.some(({ removedFrom }) => removedFrom)) {
    terminal.line("To bring back one that you have removed, give its id in place of --all.");
  }
  if (skipped.some(({ status }) => status === "ambiguous" || status === "missing")) {
    terminal.line("For the ambiguous and the missing ones, run codex-bridge migrate alone, which asks.");
  }
  if (remaining.length > 0) {
    terminal.line(`Interrupted with ${remaining.length} to go. Run the same command again to carry on.`);
    return;
  }
  terminal.line("Next:", migrated.length > 0 ? describeNextAfterMigrating(options) : "codex-bridge status");
}
