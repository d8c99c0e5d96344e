// How the guided command ends: what is back, what each chat lacks or why it is read-only, and what is left.
import { uniq } from "es-toolkit";
import { describeLosses, describeTurns } from "../../language/phrases.ts";
import type { Say } from "../../language/translator.ts";
import type { Case } from "../../operations/inquiry.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { Returned } from "../commands/migrate-batch.ts";
import type { LeftGroup } from "../left-over.ts";
import type { Terminal } from "../terminal.ts";
import { titled } from "./listing.ts";

export type Summary = {
  returned: Returned[];
  left: LeftGroup[];
  inOrder: number;
  removed: Case[];
  remaining: number;
  backups: string[];
  isDryRun: boolean;
};

function withId(say: Say, chat: Pick<Case, "title" | "conversationId">): string {
  return `${titled(say, chat)} (${chat.conversationId})`;
}

function onlyIdOf([first, ...others]: Pick<Case, "conversationId">[]): string {
  return first && others.length === 0 ? first.conversationId : "ID";
}

function printReturned(terminal: Terminal, say: Say, { returned, isDryRun }: Summary): void {
  for (const [into, chats] of Map.groupBy(returned, ({ options }) => options.into ?? "neither")) {
    const heading = say(isDryRun ? "summary.wouldBeBack" : "summary.back", { count: chats.length, place: into });
    terminal.line();
    terminal.line({ text: heading, tone: "green" });
    for (const each of chats) {
      const { fidelity, turns, losses } = each.migration;
      const values = {
        chat: into === "neither" ? withId(say, each) : titled(say, each),
        turns: describeTurns(say, turns, fidelity === "partial"),
      };
      terminal.indented(1, say(fidelity === "partial" ? "summary.partialChat" : "summary.chat", values));
      for (const loss of describeLosses(say, losses)) terminal.indented(2, { text: loss, tone: "yellow" });
    }
  }
}

function printStandIns(terminal: Terminal, say: Say, chats: Returned[]): void {
  for (const chat of chats) terminal.indented(1, withId(say, chat));
  const into = chats.flatMap(({ options }) => (options.into ? `--into ${options.into}` : [])).slice(0, 1);
  const command = ["codex-bridge migrate", onlyIdOf(chats), ...into, "--cwd", say("summary.folderWord")].join(" ");
  terminal.indented(1, say("summary.nameFolder", { command }));
}

export function printReadOnly(terminal: Terminal, say: Say, returned: Returned[]): void {
  for (const [cause, chats] of Map.groupBy(returned, ({ prospect }) => prospect.whyReadOnly)) {
    if (cause === undefined) continue;
    const heading = say("summary.readOnly", { count: chats.length, why: say(`readOnly.${cause}`) });
    terminal.line();
    terminal.line({ text: heading, tone: "yellow" });
    if (cause === "stand_in") {
      printStandIns(terminal, say, chats);
      continue;
    }
    for (const chat of chats) terminal.indented(1, titled(say, chat));
    terminal.indented(1, say("summary.allowMore"));
  }
}

function printWritableStandIns(terminal: Terminal, say: Say, returned: Returned[]): void {
  const chats = returned.filter(({ prospect }) => isStandIn(prospect.cwd) && !prospect.whyReadOnly);
  if (chats.length === 0) return;
  terminal.line();
  terminal.line({ text: say("summary.inStandIn", { count: chats.length }), tone: "yellow" });
  printStandIns(terminal, say, chats);
}

function describeRemoved(say: Say, removed: Case[]): string[] {
  return [...Map.groupBy(removed, ({ preview }) => preview.removedFrom)].map(([app, chats]) =>
    say("summary.removed", {
      count: chats.length,
      command: `codex-bridge migrate ${onlyIdOf(chats)} --into ${app} --yes`,
    }),
  );
}

function printLeft(terminal: Terminal, say: Say, { kind, cause, details, chats, command }: LeftGroup): void {
  const count = chats.length;
  terminal.line();
  terminal.line({ text: say("summary.left", { count, cause }), tone: "yellow" });
  for (const chat of chats) terminal.indented(1, withId(say, chat));
  for (const detail of details) terminal.indented(1, detail);
  if (command)
    terminal.command(
      1,
      say(kind === "missing" || kind === "unreadable" ? "summary.quote" : "summary.command", { count }),
      command,
    );
  if (kind === "ambiguous") terminal.indented(1, say("summary.choose"));
}

function closingLines(say: Say, { returned, inOrder, removed, remaining, backups, isDryRun }: Summary): string[] {
  const newModels = Map.groupBy(returned, ({ prospect }) => prospect.newModel);
  const places = uniq(returned.map(({ options }) => options.into ?? "neither"));
  const next = places.map((place) => say(`next.${place}`));
  return [
    ...[...newModels].flatMap(([model, { length }]) =>
      model ? say("summary.newModel", { count: length, model }) : [],
    ),
    ...(inOrder > 0 ? [say("summary.inOrder", { count: inOrder })] : []),
    ...describeRemoved(say, removed),
    ...(remaining > 0 ? [say("summary.interrupted", { count: remaining })] : []),
    ...backups.map((path) => say("summary.backup", { path })),
    ...(isDryRun ? [say("summary.dryRun")] : next),
  ];
}

export function printGuidedSummary(terminal: Terminal, say: Say, summary: Summary): void {
  printReturned(terminal, say, summary);
  printReadOnly(terminal, say, summary.returned);
  printWritableStandIns(terminal, say, summary.returned);
  for (const group of summary.left) printLeft(terminal, say, group);
  terminal.line();
  for (const line of closingLines(say, summary)) terminal.line(line);
}
