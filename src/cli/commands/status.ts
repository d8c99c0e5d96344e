// `status`: lists the conversations, or prints the details of one.
import { resolve } from "node:path";
import { findConversationById } from "../../conversations/find-by-id.ts";
import { FIDELITY_WORDS, lossesOf } from "../../migration/describe-migration.ts";
import {
  type CatalogOverview,
  EVERY_OLD_CHAT,
  type FoundConversation,
  type Reach,
  reachForSource,
} from "../../operations/catalog.ts";
import { lookAtAllConversations } from "../../operations/look-at-catalog.ts";
import type { Conversation, Status } from "../../protocol/schemas.ts";
import { loadWorkspaceMatcher } from "../../shared/find-workspace.ts";
import { formatCount, formatLocalTime } from "../../shared/format-text.ts";
import { isOrdinarySession } from "../../sources/hosts.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { printConversationDetails } from "../conversation-details.ts";
import {
  BLOCKER_LABELS,
  chooseStatusLabel,
  countByStatus,
  formatAppStatesNote,
  STATUS_LABELS,
  withoutEmptyChats,
} from "../conversation-labels.ts";
import { findNextCommandForList, printNextCommand } from "../next-step.ts";
import type { Cell, Terminal } from "../terminal.ts";

/** How many conversations with no host a plain `status` lists. One app can have left thousands of such rollouts. */
const MOST_HOSTLESS_LISTED = 20;

/** A Windows path, with a drive or a server. `--cwd` may name one on any platform, so it is not resolved. */
const WINDOWS_PATH_START = /^([a-z]:|\\\\)/i;

export type StatusFilters = { status?: Status[]; source?: string; cwd?: string; search?: string };

async function applyStatusFilters(
  all: FoundConversation[],
  { status, source, cwd }: StatusFilters,
): Promise<FoundConversation[]> {
  let kept = all;
  if (source !== undefined) kept = kept.filter((each) => each.source === source);
  if (status) kept = kept.filter((each) => status.includes(each.status));
  if (!cwd) return kept;
  const isInWorkspace = await loadWorkspaceMatcher(WINDOWS_PATH_START.test(cwd) ? cwd : resolve(cwd));
  return kept.filter((each) => isInWorkspace(each.cwd));
}

function toStatusRow(conversation: Conversation): Cell[] {
  const { conversationId, turns, updatedAt, title, blockers, expectedFidelity, migration } = conversation;
  const { label, tone: usualTone } = chooseStatusLabel(conversation);
  const tone = blockers.length > 0 ? STATUS_LABELS.resolved.tone : usualTone;
  const fidelity = expectedFidelity ?? migration?.fidelity;
  const detail = blockers[0] ? BLOCKER_LABELS[blockers[0].reason] : fidelity && FIDELITY_WORDS[fidelity];
  return [
    conversationId,
    { text: detail ? `${label} (${detail})` : label, tone },
    String(turns.total),
    formatLocalTime(updatedAt).slice(0, 10),
    title,
  ];
}

/** Gives a conversation's row, and under its title a row for each note: the search's excerpt, its apps, its losses. */
function toStatusRowWithNotes(conversation: FoundConversation): Cell[][] {
  const notes: string[] = [];
  if (conversation.excerpt) notes.push(`“${conversation.excerpt}”`, `in ${conversation.cwd}`);
  if (conversation.apps.length > 0) notes.push(formatAppStatesNote(conversation));
  notes.push(...lossesOf(conversation).map(({ message }) => message));
  return [toStatusRow(conversation), ...notes.map((text): Cell[] => ["", "", "", "", { text, tone: "dim" }])];
}

export function printStatusTotals(terminal: Terminal, conversations: Conversation[]): void {
  const totals = countByStatus(conversations).filter(([, total]) => total > 0);
  terminal.line(
    `${formatCount(conversations.length, "conversation")}:`,
    totals.map(([status, total]) => `${total} ${STATUS_LABELS[status].label}`).join(", "),
  );
}

async function printStatusOfOne(context: CommandContext, typedId: string): Promise<void> {
  const { terminal, catalog } = context;
  const { findConversationToShow } = await import("../../operations/find-by-typed-name.ts");
  const { id, reach } = await findConversationToShow(context, typedId);
  const result = await lookAtAllConversations(catalog, reach);
  const conversation = findConversationById(result.conversations, id);
  terminal.problems(result.problems);
  if (context.json) return terminal.json({ ...result, conversations: [conversation] });
  await printConversationDetails(terminal, conversation);
  await printNextCommand(context, conversation);
}

/** Only the plain list for a person leaves out older conversations with no host. A filter or `--json` covers all. */
function chooseStatusReach({ json }: CommandContext, { source, status, cwd, search }: StatusFilters): Reach {
  const isPlain = !json && [source, status, cwd, search].every((filter) => filter === undefined);
  return isPlain ? { ...EVERY_OLD_CHAT, newest: MOST_HOSTLESS_LISTED } : reachForSource(source);
}

async function readStatusOverview(
  context: CommandContext,
  filters: StatusFilters,
): Promise<CatalogOverview & { rev?: number }> {
  const { catalog, json } = context;
  const reach = chooseStatusReach(context, filters);
  const words = filters.search?.match(/\S+/g);
  await catalog.refresh(words ? "text" : "everything", { reach, needsSettings: true, needsTexts: Boolean(words) });
  if (words) return catalog.search(words, reach);
  if (!json) return catalog.readOverview(reach);
  const result = await catalog.readStatus(reach);
  return { ...result, total: result.conversations.length };
}

/** `olderCount` is how many conversations with no host were left out. */
async function printStatusTable(
  context: CommandContext,
  shown: FoundConversation[],
  olderCount: number,
): Promise<void> {
  const { terminal } = context;
  const heading = ["ID", "STATUS", "TURNS", "UPDATED", "TITLE"].map((text): Cell => ({ text, tone: "dim" }));
  await terminal.table([heading, ...shown.flatMap(toStatusRowWithNotes)]);
  terminal.line();
  if (shown.every(isOrdinarySession)) terminal.line(formatCount(shown.length, "session"));
  else printStatusTotals(terminal, shown);
  if (olderCount > 0) {
    terminal.line(
      `Not shown: ${formatCount(olderCount, "older session")} with no host. See them with: codex-bridge status --source codex`,
    );
  }
  terminal.command(0, "Next:", await findNextCommandForList(context, shown));
}

async function printStatusOfAll(context: CommandContext, filters: StatusFilters): Promise<void> {
  const { terminal } = context;
  const { total, ...result } = await readStatusOverview(context, filters);
  const conversations = await applyStatusFilters(result.conversations, filters);
  const shown = withoutEmptyChats(conversations);
  terminal.problems(result.problems);
  if (context.json) return terminal.json({ ...result, conversations });
  if (shown.length > 0) {
    const isLimitedToNewest = chooseStatusReach(context, filters).newest !== undefined;
    return printStatusTable(context, shown, isLimitedToNewest ? total - conversations.length : 0);
  }
  if (total === 0 && filters.source === undefined) {
    terminal.line("No legacy conversations were found.");
    terminal.line("Next: codex-bridge import PATH, if a host keeps its data somewhere other than its standard places");
    return;
  }
  terminal.line(
    total === 0
      ? "No conversation fits the filters."
      : `None of the ${formatCount(total, "conversation")} fits the filters.`,
  );
  terminal.line("Next: codex-bridge status, to see them all");
}

export async function runStatusSubcommand(
  context: CommandContext,
  typedId: string | undefined,
  filters: StatusFilters,
): Promise<ExitCode> {
  await (typedId === undefined ? printStatusOfAll(context, filters) : printStatusOfOne(context, typedId));
  return Exit.done;
}
