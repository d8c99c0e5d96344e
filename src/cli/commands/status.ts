import { resolve } from "node:path";
import { findConversation } from "../../conversations/find-by-id.ts";
import { FIDELITY_WORDS, lossesOf } from "../../migration/describe.ts";
import { type Found, reachOfId, reachOfSource, withTotal } from "../../operations/catalog.ts";
import { idMeantBy } from "../../operations/id-meant.ts";
import type { Conversation, Status } from "../../protocol/schemas.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { count, localTime } from "../../shared/wording.ts";
import { BLOCKER_WORDS, describeApps, STATUSES, totalsOf, withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails } from "../conversation-details.ts";
import { findNextForAll, printNextStep } from "../next-step.ts";
import type { Cell, Terminal } from "../terminal.ts";

export type StatusFilters = { status?: Status[]; source?: string; cwd?: string; search?: string };

async function filtered(all: Found[], { status, source, cwd }: StatusFilters): Promise<Found[]> {
  const isHere = cwd ? await workspaceTest(/^([a-z]:|\\\\)/i.test(cwd) ? cwd : resolve(cwd)) : undefined;
  const ofSource = all.filter((each) => source === undefined || each.source === source);
  return ofSource.filter((each) => (status?.includes(each.status) ?? true) && (isHere?.(each.cwd) ?? true));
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
  const { label } = STATUSES[status];
  const { tone } = STATUSES[blockers.length > 0 ? "resolved" : status];
  const fidelity = expectedFidelity ?? migration?.fidelity;
  const detail = blockers[0] ? BLOCKER_WORDS[blockers[0].reason] : fidelity && FIDELITY_WORDS[fidelity];
  return [
    conversationId,
    { text: detail ? `${label} (${detail})` : label, tone },
    String(turns.total),
    localTime(updatedAt).slice(0, 10),
    title,
  ];
}

function rowsOf(found: Found): Cell[][] {
  const notes = [
    ...(found.excerpt ? [`“${found.excerpt}”`, `in ${found.cwd}`] : []),
    ...(found.apps.length > 0 ? [describeApps(found)] : []),
    ...lossesOf(found).map(({ message }) => message),
  ];
  return [row(found), ...notes.map((text): Cell[] => ["", "", "", "", { text, tone: "dim" }])];
}

export function printTotals(terminal: Terminal, conversations: Conversation[]): void {
  const totals = totalsOf(conversations).filter(([, total]) => total > 0);
  terminal.line(
    `${count(conversations.length, "conversation")}:`,
    totals.map(([status, total]) => `${total} ${STATUSES[status].label}`).join(", "),
  );
}

export async function status(context: Context, typedId: string | undefined, filters: StatusFilters): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const id = typedId === undefined ? undefined : await idMeantBy(context, typedId);
  const words = id === undefined ? filters.search?.match(/\S+/g) : undefined;
  const reach = id === undefined ? reachOfSource(filters.source) : reachOfId(id);
  const { total, ...result } = words ? await catalog.search(words, reach) : withTotal(await catalog.status(reach));
  const named = id === undefined ? undefined : findConversation(result.conversations, id);
  const conversations = named ? [named] : await filtered(result.conversations, filters);
  const shown = withTurns(conversations);
  terminal.problems(result.problems);
  if (json) terminal.json({ ...result, conversations });
  else if (named) {
    await printDetails(terminal, named);
    await printNextStep(context, named);
  } else if (total === 0 && filters.source === undefined) {
    terminal.line("No legacy conversations were found.");
    terminal.line("Next: codex-bridge import PATH, if a host keeps its data somewhere other than its standard places");
  } else if (shown.length === 0) {
    terminal.line(
      total === 0
        ? "No conversation fits the filters."
        : `None of the ${count(total, "conversation")} fits the filters.`,
    );
    terminal.line("Next: codex-bridge status, to see them all");
  } else {
    const heading = ["ID", "STATUS", "TURNS", "UPDATED", "TITLE"].map((text): Cell => ({ text, tone: "dim" }));
    await terminal.table([heading, ...shown.flatMap(rowsOf)]);
    terminal.line();
    printTotals(terminal, shown);
    terminal.command(0, "Next:", await findNextForAll(context, shown));
  }
  return Exit.done;
}
