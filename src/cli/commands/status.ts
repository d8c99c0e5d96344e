import { resolve } from "node:path";
import { findConversation } from "../../conversations/find-by-id.ts";
import { type Found, withTotal } from "../../operations/catalog.ts";
import type { Conversation, Status } from "../../protocol/schemas.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { count, localTime } from "../../shared/wording.ts";
import { STATUSES, totalsOf } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails, printNextStep } from "../conversation-details.ts";
import type { Cell, Terminal } from "../terminal.ts";

export type StatusFilters = { status?: Status[]; cwd?: string; search?: string };

async function filtered(all: Found[], { status, cwd }: StatusFilters): Promise<Found[]> {
  const isHere = cwd ? await workspaceTest(/^([a-z]:|\\\\)/i.test(cwd) ? cwd : resolve(cwd)) : undefined;
  return all.filter((each) => (status?.includes(each.status) ?? true) && (isHere?.(each.cwd) ?? true));
}

function row({
  conversationId,
  status,
  turns,
  updatedAt,
  title,
  blockers,
  expectedFidelity,
  migration,
}: Conversation): Cell[] {
  const { label, tone } = STATUSES[status];
  const detail = blockers[0]?.reason ?? expectedFidelity ?? migration?.fidelity;
  return [
    conversationId,
    { text: detail ? `${label} (${detail})` : label, tone },
    String(turns.total),
    localTime(updatedAt).slice(0, 10),
    title,
  ];
}

function rowsOf(found: Found): Cell[][] {
  return found.excerpt ? [row(found), ["", "", "", "", { text: `“${found.excerpt}”`, tone: "dim" }]] : [row(found)];
}

export function printTotals(terminal: Terminal, conversations: Conversation[]): void {
  const totals = totalsOf(conversations).filter(([, total]) => total > 0);
  terminal.line(
    `${count(conversations.length, "conversation")}:`,
    totals.map(([status, total]) => `${total} ${STATUSES[status].label}`).join(", "),
  );
}

function nextStep(conversations: Conversation[]): string {
  const first = (status: Status): string | undefined =>
    conversations.find((each) => each.status === status)?.conversationId;
  if (first("ready_for_migration")) return "codex-bridge migrate --all";
  const unsettled = first("ambiguous") ?? first("resolved");
  return unsettled ? `codex-bridge explain ${unsettled}` : "codex-bridge setup CLIENT, and open them in that client";
}

export async function status(context: Context, id: string | undefined, filters: StatusFilters): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const words = id === undefined ? filters.search?.match(/\S+/g) : undefined;
  const { total, ...result } = words ? await catalog.search(words) : withTotal(await catalog.status());
  const named = id === undefined ? undefined : findConversation(result.conversations, id);
  const conversations = named ? [named] : await filtered(result.conversations, filters);
  terminal.problems(result.problems);
  if (json) terminal.json({ ...result, conversations });
  else if (named) {
    await printDetails(terminal, named);
    printNextStep(terminal, named);
  } else if (total === 0) {
    terminal.line("No legacy conversations were found.");
    terminal.line(
      "Next: codex-bridge import PATH, if a host keeps its data somewhere other than AionUi's standard places",
    );
  } else if (conversations.length === 0) {
    terminal.line(`None of the ${count(total, "conversation")} fits the filters.`);
  } else {
    const heading = ["ID", "STATUS", "TURNS", "UPDATED", "TITLE"].map((text): Cell => ({ text, tone: "dim" }));
    await terminal.table([heading, ...conversations.flatMap(rowsOf)]);
    terminal.line();
    printTotals(terminal, conversations);
    terminal.line("Next:", nextStep(conversations));
  }
  return Exit.done;
}
