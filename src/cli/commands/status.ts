import { resolve } from "node:path";
import { findConversation } from "../../conversations/find-by-id.ts";
import { lossesOf } from "../../migration/describe.ts";
import { type Found, reachOfId, reachOfSource, withTotal } from "../../operations/catalog.ts";
import { currentIdOf } from "../../operations/current-id.ts";
import type { Conversation, Status } from "../../protocol/schemas.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { count, localTime } from "../../shared/wording.ts";
import { isHostless } from "../../sources/hosts.ts";
import { BLOCKER_WORDS, describeApps, nextCommand, STATUSES, totalsOf, withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails, printNextStep } from "../conversation-details.ts";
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
  const detail = blockers[0] ? BLOCKER_WORDS[blockers[0].reason] : (expectedFidelity ?? migration?.fidelity);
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

/** AionUi's chats go back into it, unless it cannot take any, which is then said first. */
async function stepIntoAionUi({ catalog, terminal }: Context, { conversationId }: Conversation): Promise<string> {
  const [preview] = await catalog.preview([{ conversationId, options: { into: "aionui" } }], "asItIs");
  const refused = preview && "refusal" in preview.outcome ? preview.outcome.refusal : undefined;
  if (refused?.reason !== "unsupported") return "codex-bridge migrate --all --source aionui --into aionui";
  terminal.line(refused.message);
  return "codex-bridge migrate --all --into codex";
}

/** Those with no host open in any client as they are. */
async function nextStep(context: Context, all: Conversation[]): Promise<string> {
  const conversations = all.filter((each) => !isHostless(each) || each.migration);
  const first = (status: Status): string | undefined =>
    conversations.find((each) => each.status === status)?.conversationId;
  const ready = conversations.filter(({ status }) => status === "ready_for_migration");
  const fromAionUi = ready.find(({ source }) => source === "aionui");
  if (fromAionUi) return stepIntoAionUi(context, fromAionUi);
  if (ready.length > 0) return "codex-bridge migrate --all";
  const broken = conversations.find(({ status, blockers }) => status === "migrated" && blockers.length > 0);
  if (broken) return `codex-bridge status ${broken.conversationId}`;
  const behind = conversations.find((each) => each.status === "migrated" && nextCommand(each));
  if (behind) return nextCommand(behind) as string;
  const unsettled = first("ambiguous") ?? first("resolved");
  return unsettled
    ? `codex-bridge explain ${unsettled}`
    : "codex-bridge resume ID, or codex-bridge setup CLIENT to open them in an editor";
}

export async function status(context: Context, typedId: string | undefined, filters: StatusFilters): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const id = typedId === undefined ? undefined : await currentIdOf(context, typedId);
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
    printNextStep(terminal, named);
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
    terminal.line("Next:", await nextStep(context, shown));
  }
  return Exit.done;
}
