// The summary that ends the guided command: which chats are back, what each lacks or why it is read-only, and which are
// left over.
import { uniq } from "es-toolkit";
import { describeLossReasons, describeTurns } from "../../language/phrases.ts";
import type { Say } from "../../language/translator.ts";
import type { MigrationCase } from "../../operations/inquiry.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { LeftOverGroup } from "../left-over.ts";
import type { MigratedTarget } from "../migrate-batch.ts";
import type { Terminal } from "../terminal.ts";
import { quoteChatTitle } from "./chat-lists.ts";

type GuidedSummary = {
  /** The chats that this run has migrated or brought up to date. */
  changed: MigratedTarget[];
  leftOver: LeftOverGroup[];
  upToDateCount: number;
  /** The chats that the user has taken out of an app, and that were not put back. */
  removed: MigrationCase[];
  /** How many chats were not reached, because the run was interrupted. */
  remainingCount: number;
  backups: string[];
  isDryRun: boolean;
};

function quoteTitleWithId(say: Say, chat: Pick<MigrationCase, "title" | "conversationId">): string {
  return `${quoteChatTitle(say, chat)} (${chat.conversationId})`;
}

/** Gives the id to put into a command: the chat's own if there is one chat, and otherwise the word "ID". */
function idOrPlaceholder([first, ...others]: Pick<MigrationCase, "conversationId">[]): string {
  return first && others.length === 0 ? first.conversationId : "ID";
}

function printChangedChats(terminal: Terminal, say: Say, { changed, isDryRun }: GuidedSummary): void {
  for (const [into, chats] of Map.groupBy(changed, ({ options }) => options.into ?? "neither")) {
    const heading = say(isDryRun ? "summary.wouldBeBack" : "summary.back", { count: chats.length, place: into });
    terminal.line();
    terminal.line({ text: heading, tone: "green" });
    for (const each of chats) {
      const { fidelity, turns, losses } = each.migration;
      const values = {
        chat: into === "neither" ? quoteTitleWithId(say, each) : quoteChatTitle(say, each),
        turns: describeTurns(say, turns, fidelity === "partial"),
      };
      terminal.indented(1, say(fidelity === "partial" ? "summary.partialChat" : "summary.chat", values));
      for (const loss of describeLossReasons(say, losses)) terminal.indented(2, { text: loss, tone: "yellow" });
    }
  }
}

function printStandInChats(terminal: Terminal, say: Say, chats: MigratedTarget[]): void {
  for (const chat of chats) terminal.indented(1, quoteTitleWithId(say, chat));
  const app = chats.find(({ options }) => options.into)?.options.into;
  const intoFlag = app ? ` --into ${app}` : "";
  const command = `codex-bridge migrate ${idOrPlaceholder(chats)}${intoFlag} --cwd ${say("summary.folderWord")}`;
  terminal.indented(1, say("summary.nameFolder", { command }));
}

export function printReadOnlyChats(terminal: Terminal, say: Say, changed: MigratedTarget[]): void {
  for (const [cause, chats] of Map.groupBy(changed, ({ prospect }) => prospect.whyReadOnly)) {
    if (cause === undefined) continue;
    const heading = say("summary.readOnly", { count: chats.length, why: say(`readOnly.${cause}`) });
    terminal.line();
    terminal.line({ text: heading, tone: "yellow" });
    if (cause === "stand_in") {
      printStandInChats(terminal, say, chats);
      continue;
    }
    for (const chat of chats) terminal.indented(1, quoteChatTitle(say, chat));
    terminal.indented(1, say("summary.allowMore"));
  }
}

function printWritableStandIns(terminal: Terminal, say: Say, changed: MigratedTarget[]): void {
  const chats = changed.filter(({ prospect }) => isStandIn(prospect.cwd) && !prospect.whyReadOnly);
  if (chats.length === 0) return;
  terminal.line();
  terminal.line({ text: say("summary.inStandIn", { count: chats.length }), tone: "yellow" });
  printStandInChats(terminal, say, chats);
}

function describeRemovedChats(say: Say, removed: MigrationCase[]): string[] {
  return [...Map.groupBy(removed, ({ preview }) => preview.removedFrom)].map(([app, chats]) =>
    say("summary.removed", {
      count: chats.length,
      command: `codex-bridge migrate ${idOrPlaceholder(chats)} --into ${app} --yes`,
    }),
  );
}

function printLeftOverGroup(
  terminal: Terminal,
  say: Say,
  { kind, cause, details, chats, command }: LeftOverGroup,
): void {
  const count = chats.length;
  terminal.line();
  terminal.line({ text: say("summary.left", { count, cause }), tone: "yellow" });
  for (const chat of chats) terminal.indented(1, quoteTitleWithId(say, chat));
  for (const detail of details) terminal.indented(1, detail);
  const hasOnlyText = kind === "missing" || kind === "unreadable";
  if (command) terminal.command(1, say(hasOnlyText ? "summary.quote" : "summary.command", { count }), command);
  if (kind === "ambiguous") terminal.indented(1, say("summary.choose"));
}

function listClosingLines(say: Say, summary: GuidedSummary): string[] {
  const { changed, upToDateCount, removed, remainingCount, backups, isDryRun } = summary;
  const lines: string[] = [];
  for (const [model, chats] of Map.groupBy(changed, ({ prospect }) => prospect.newModel)) {
    if (model) lines.push(say("summary.newModel", { count: chats.length, model }));
  }
  if (upToDateCount > 0) lines.push(say("summary.inOrder", { count: upToDateCount }));
  lines.push(...describeRemovedChats(say, removed));
  if (remainingCount > 0) lines.push(say("summary.interrupted", { count: remainingCount }));
  for (const path of backups) lines.push(say("summary.backup", { path }));
  if (isDryRun) return [...lines, say("summary.dryRun")];
  const apps = uniq(changed.map(({ options }) => options.into ?? "neither"));
  return [...lines, ...apps.map((app) => say(`next.${app}`))];
}

export function printGuidedSummary(terminal: Terminal, say: Say, summary: GuidedSummary): void {
  printChangedChats(terminal, say, summary);
  printReadOnlyChats(terminal, say, summary.changed);
  printWritableStandIns(terminal, say, summary.changed);
  for (const group of summary.leftOver) printLeftOverGroup(terminal, say, group);
  terminal.line();
  for (const line of listClosingLines(say, summary)) terminal.line(line);
}
