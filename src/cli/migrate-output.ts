import { appNamed } from "../migration/apps/apps.ts";
import { describeFidelity } from "../migration/describe.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Migrated } from "../operations/migrate.ts";
import type { Conversation, Into, Migration } from "../protocol/schemas.ts";
import type { ErrorObject } from "../rpc/errors.ts";
import { named, STATUSES } from "./advice.ts";
import type { LeftGroup } from "./left-over.ts";
import type { Terminal } from "./terminal.ts";

export type Outcome = {
  migrated: Migration[];
  refused: { conversationId: string; error: ErrorObject }[];
  /** `removedFrom` is the app that the user has taken it out of. */
  skipped: (Pick<Conversation, "conversationId" | "status"> & { removedFrom?: Into })[];
  /** Not reached, because the run was interrupted. */
  remaining: string[];
};

const VERDICTS = {
  migration: { needless: "Up to date", foreseen: "Would migrate", done: "Migrated" },
  repair: { needless: "Nothing to repair in", foreseen: "Would repair", done: "Repaired" },
};

function verdictsFor({ repair }: MigrationOptions): (typeof VERDICTS)["repair"] {
  return repair ? VERDICTS.repair : VERDICTS.migration;
}

export function printMigration(
  terminal: Terminal,
  { migration, wasInOrder }: Migrated,
  { title, options }: { title: string; options: MigrationOptions },
): void {
  const { needless, foreseen, done } = verdictsFor(options);
  const { conversationId, dryRun, fidelity, losses, notes = [] } = migration;
  const verdict = wasInOrder ? needless : dryRun ? foreseen : done;
  terminal.line(
    { text: verdict, tone: fidelity === "partial" ? "yellow" : "green" },
    `${named({ title, conversationId })}: ${describeFidelity(migration)}`,
  );
  for (const text of [...losses.map(({ message }) => message), ...notes]) terminal.indented(1, text);
}

export function printRefusals(terminal: Terminal, groups: LeftGroup[]): void {
  for (const { kind, cause, details, chats, command } of groups) {
    terminal.line({ text: "Refused:", tone: "red" }, cause);
    for (const chat of chats) terminal.indented(1, chat.folder ? `${named(chat)}: ${chat.folder}` : named(chat));
    for (const detail of details) terminal.indented(1, detail);
    if (kind === "folder_gone")
      terminal.indented(
        1,
        "Add --map OLD=NEW for a project that has moved. This uses empty stand-ins, read-only without --mode:",
      );
    if (command) terminal.command(1, "Run:", command);
    if (kind !== "ambiguous") continue;
    for (const { conversationId } of chats) terminal.indented(1, `Run: codex-bridge explain ${conversationId}`);
  }
}

/** `id` is the conversation's, if there was only one. */
export function nextAfterMigrating({ dryRun, into }: MigrationOptions, id = "ID"): string {
  if (dryRun) return "run the same command without --dry-run";
  if (into) return appNamed(into).nextStep(id);
  return `codex-bridge resume ${id}, or open it in your ACP client, or send "/migrate ${id}" in an empty thread there`;
}

/** For a session in which a repair has found nothing to do. */
export function nextAfterNoRepair({ refused }: MigrationOptions, id: string): string {
  if (refused) return `codex-bridge resume ${id}, and send a prompt. Only a copy that was refused too can give up more`;
  return `if the service refuses it all the same, run codex-bridge repair ${id} --refused`;
}

function whySkipped({ status, removedFrom }: Outcome["skipped"][number]): string {
  if (removedFrom) return `removed in ${appNamed(removedFrom).title}`;
  return status === "migrated" ? "already migrated" : STATUSES[status].label;
}

/** `changed` are those of the migrated ones that had steps. */
export function printSummary(
  terminal: Terminal,
  outcome: Outcome,
  changed: Migrated[],
  options: MigrationOptions,
): void {
  const { migrated, refused, skipped, remaining } = outcome;
  const partial = changed.filter(({ migration }) => migration.fidelity === "partial").length;
  const done = verdictsFor(options).done.toLowerCase();
  const parts = [
    `${changed.length} ${options.dryRun ? `would be ${done}` : done}${partial > 0 ? ` (${partial} partial)` : ""}`,
    `${refused.length} refused`,
    ...(changed.length < migrated.length ? [`${migrated.length - changed.length} up to date`] : []),
    ...[...Map.groupBy(skipped, whySkipped)].map(([why, each]) => `${each.length} ${why}`),
  ];
  terminal.line(`Summary: ${parts.join(", ")}.`);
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
  terminal.line("Next:", migrated.length > 0 ? nextAfterMigrating(options) : "codex-bridge status");
}
