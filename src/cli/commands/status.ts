// `status`: lists the conversations, or prints the details of one.
import { resolve } from "node:path";
import { findConversation } from "../../conversations/find-by-id.ts";
import { FIDELITY_WORDS, lossesOf } from "../../migration/describe.ts";
import { EVERY_OLD_CHAT, type Found, type Overview, type Reach, reachOfSource } from "../../operations/catalog.ts";
import { lookAtAll } from "../../operations/looks.ts";
import type { Conversation, Status } from "../../protocol/schemas.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { count, localTime } from "../../shared/wording.ts";
import { isOrdinarySession } from "../../sources/hosts.ts";
import { BLOCKER_WORDS, describeApps, STATUSES, statusWordsOf, totalsOf, withTurns } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printDetails } from "../conversation-details.ts";
import { findNextForAll, printNextStep } from "../next-step.ts";
import type { Cell, Terminal } from "../terminal.ts";

/** How many conversations with no host a plain `status` lists. One app can have left thousands of such rollouts. */
const NEWEST_HOSTLESS = 20;

/** A Windows path, with a drive or a server. `--cwd` may name one on any platform, so it is not resolved. */
const WINDOWS_PATH_START = /^([a-z]:|\\\\)/i;

export type StatusFilters = { status?: Status[]; source?: string; cwd?: string; search?: string };

async function filtered(all: Found[], { status, source, cwd }: StatusFilters): Promise<Found[]> {
  let kept = all;
  if (source !== undefined) kept = kept.filter((each) => each.source === source);
  if (status) kept = kept.filter((each) => status.includes(each.status));
  if (!cwd) return kept;
  const isInWorkspace = await workspaceTest(WINDOWS_PATH_START.test(cwd) ? cwd : resolve(cwd));
  return kept.filter((each) => isInWorkspace(each.cwd));
}

function row(conversation: Conversation): Cell[] {
  const { conversationId, turns, updatedAt, title, blockers, expectedFidelity, migration } = conversation;
  const { label, tone: usualTone } = statusWordsOf(conversation);
  const tone = blockers.length > 0 ? STATUSES.resolved.tone : usualTone;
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

/** Gives a conversation's row, and under its title a row for each note: the search's excerpt, its apps, its losses. */
function rowsOf(conversation: Found): Cell[][] {
  const notes: string[] = [];
  if (conversation.excerpt) notes.push(`“${conversation.excerpt}”`, `in ${conversation.cwd}`);
  if (conversation.apps.length > 0) notes.push(describeApps(conversation));
  notes.push(...lossesOf(conversation).map(({ message }) => message));
  return [row(conversation), ...notes.map((text): Cell[] => ["", "", "", "", { text, tone: "dim" }])];
}

export function printTotals(terminal: Terminal, conversations: Conversation[]): void {
  const totals = totalsOf(conversations).filter(([, total]) => total > 0);
  terminal.line(
    `${count(conversations.length, "conversation")}:`,
    totals.map(([status, total]) => `${total} ${STATUSES[status].label}`).join(", "),
  );
}

async function showOne(context: Context, typedId: string): Promise<void> {
  const { terminal, catalog } = context;
  const { findShown } = await import("../../operations/id-meant.ts");
  const { id, reach } = await findShown(context, typedId);
  const result = await lookAtAll(catalog, reach);
  const conversation = findConversation(result.conversations, id);
  terminal.problems(result.problems);
  if (context.json) return terminal.json({ ...result, conversations: [conversation] });
  await printDetails(terminal, conversation);
  await printNextStep(context, conversation);
}

/** Only the plain list for a person leaves out older conversations with no host. A filter or `--json` covers all. */
function reachFor({ json }: Context, { source, status, cwd, search }: StatusFilters): Reach {
  const isPlain = !json && [source, status, cwd, search].every((filter) => filter === undefined);
  return isPlain ? { ...EVERY_OLD_CHAT, newest: NEWEST_HOSTLESS } : reachOfSource(source);
}

async function find(context: Context, filters: StatusFilters): Promise<Overview & { rev?: number }> {
  const { catalog, json } = context;
  const reach = reachFor(context, filters);
  const words = filters.search?.match(/\S+/g);
  await catalog.refresh(words ? "text" : "everything", { reach, needsSettings: true, needsTexts: Boolean(words) });
  if (words) return catalog.search(words, reach);
  if (!json) return catalog.overview(reach);
  const result = await catalog.status(reach);
  return { ...result, total: result.conversations.length };
}

/** `olderCount` is how many conversations with no host were left out. */
async function printList(context: Context, shown: Found[], olderCount: number): Promise<void> {
  const { terminal } = context;
  const heading = ["ID", "STATUS", "TURNS", "UPDATED", "TITLE"].map((text): Cell => ({ text, tone: "dim" }));
  await terminal.table([heading, ...shown.flatMap(rowsOf)]);
  terminal.line();
  if (shown.every(isOrdinarySession)) terminal.line(count(shown.length, "session"));
  else printTotals(terminal, shown);
  if (olderCount > 0) {
    terminal.line(
      `Not shown: ${count(olderCount, "older session")} with no host. See them with: codex-bridge status --source codex`,
    );
  }
  terminal.command(0, "Next:", await findNextForAll(context, shown));
}

async function showMany(context: Context, filters: StatusFilters): Promise<void> {
  const { terminal } = context;
  const { total, ...result } = await find(context, filters);
  const conversations = await filtered(result.conversations, filters);
  const shown = withTurns(conversations);
  terminal.problems(result.problems);
  if (context.json) return terminal.json({ ...result, conversations });
  if (shown.length > 0) {
    const isLimitedToNewest = reachFor(context, filters).newest !== undefined;
    return printList(context, shown, isLimitedToNewest ? total - conversations.length : 0);
  }
  if (total === 0 && filters.source === undefined) {
    terminal.line("No legacy conversations were found.");
    terminal.line("Next: codex-bridge import PATH, if a host keeps its data somewhere other than its standard places");
    return;
  }
  terminal.line(
    total === 0 ? "No conversation fits the filters." : `None of the ${count(total, "conversation")} fits the filters.`,
  );
  terminal.line("Next: codex-bridge status, to see them all");
}

export async function status(context: Context, typedId: string | undefined, filters: StatusFilters): Promise<ExitCode> {
  await (typedId === undefined ? showMany(context, filters) : showOne(context, typedId));
  return Exit.done;
}
