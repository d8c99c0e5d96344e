import { STATUS_WORDS } from "../../conversations/status-words.ts";
import { lossesOf } from "../../migration/describe-migration.ts";
import type { FoundConversation } from "../../operations/catalog.ts";
import { EVERY_OLD_CHAT } from "../../operations/catalog.ts";
import { loadWorkspaceMatcher } from "../../shared/find-workspace.ts";
import { formatCount, formatLocalTime } from "../../shared/format-text.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";
import type { LaneServices } from "../session/lane-services.ts";
import type { Thread } from "../session/thread.ts";

const SHOWN = 25;
const TITLE_CHARS = 60;

function formatLegacyRow(found: FoundConversation): string {
  const { title, conversationId, status, turns, updatedAt, excerpt, cwd } = found;
  const losses = lossesOf(found).map(({ message }) => escapeMarkdown(message));
  const label = STATUS_WORDS[status].label + (losses.length > 0 ? " (partial)" : "");
  const line = `- ${escapeMarkdown(title, TITLE_CHARS)} · ${inlineCode(conversationId)} · ${label} · ${formatCount(turns.total, "turn")}, ${formatLocalTime(updatedAt)}`;
  const notes = [...(excerpt ? [`“${escapeMarkdown(excerpt)}” in ${inlineCode(cwd)}`] : []), ...losses];
  return [line, ...notes].join("\n  - ");
}

export async function runLegacyCommand({ catalog }: LaneServices, thread: Thread, words: string[]): Promise<string> {
  const folder = String(thread.state.params.cwd);
  const isSearch = words.length > 0;
  await catalog.refresh(isSearch ? "text" : "everything", { reach: EVERY_OLD_CHAT, needsTexts: isSearch });
  const { conversations: shown, found, total } = await catalog.readShortlist(words, folder, SHOWN);
  if (total === 0) return "There are no legacy conversations. To add a host's, run `codex-bridge import PATH`.";
  if (found === 0) {
    return `No legacy conversation holds ${words.map(inlineCode).join(" and ")}. Send \`/legacy\` to list them all.`;
  }
  const isHere = await loadWorkspaceMatcher(folder);
  const groups = Map.groupBy(shown, ({ cwd }) => (isHere(cwd) ? "In this workspace" : "In other workspaces"));
  const sections = [...groups].map(([heading, rows]) => `**${heading}**\n\n${rows.map(formatLegacyRow).join("\n")}`);
  const more = found > SHOWN ? `There are ${found - SHOWN} more: add words to narrow the list. ` : "";
  return [...sections, `${more}To continue one, send \`/migrate ID\` in an empty thread.`].join("\n\n");
}
