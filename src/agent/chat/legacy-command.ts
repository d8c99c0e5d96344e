import { type Found, withTotal } from "../../operations/catalog.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { count, localTime } from "../../shared/wording.ts";
import type { Bridge } from "../bridge.ts";
import type { Thread } from "../session/thread.ts";
import { code, plain } from "./markdown.ts";

const SHOWN = 25;
const TITLE_CHARS = 60;

function row({ title, conversationId, status, turns, updatedAt, excerpt }: Found): string {
  const line = `- ${plain(title, TITLE_CHARS)} · ${code(conversationId)} · ${status} · ${count(turns.total, "turn")}, ${localTime(updatedAt)}`;
  return excerpt ? `${line}\n  “${plain(excerpt)}”` : line;
}

export async function legacyCommand({ catalog, index }: Bridge, thread: Thread, words: string[]): Promise<string> {
  const { conversations: found, total } =
    words.length > 0 ? await catalog.search(words) : withTotal(await index.status());
  if (total === 0) return "There are no legacy conversations. To add a host's, run `codex-bridge import PATH`.";
  if (found.length === 0) {
    return `No legacy conversation holds ${words.map(code).join(" and ")}. Send \`/legacy\` to list them all.`;
  }
  const isHere = await workspaceTest(String(thread.state.params.cwd));
  const shown = found.toSorted((a, b) => Number(isHere(b.cwd)) - Number(isHere(a.cwd))).slice(0, SHOWN);
  const groups = Map.groupBy(shown, ({ cwd }) => (isHere(cwd) ? "In this workspace" : "In other workspaces"));
  const sections = [...groups].map(([heading, rows]) => `**${heading}**\n\n${rows.map(row).join("\n")}`);
  const more = found.length > SHOWN ? `There are ${found.length - SHOWN} more: add words to narrow the list. ` : "";
  return [...sections, `${more}To continue one, send \`/migrate ID\` in an empty thread.`].join("\n\n");
}
