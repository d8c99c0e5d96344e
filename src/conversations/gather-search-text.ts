// Gathers the text of a conversation that a search goes through: the host's, and what only its rollouts have.
import type { IndexWrite } from "../index/batches.ts";
import type { IndexServices } from "../index/services.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import { type ByteRange, readDistinctMessages } from "../rollouts/transcript.ts";
import { answerTextsOf } from "../shared/conversation.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { typedText } from "../sources/prompts.ts";
import { foldForSearch } from "./folding.ts";
import { type ConversationRow, readConversationRows, readConversationText, readTurnsOnlyInApps } from "./rows.ts";

/**
 * The title, prompts and answers that the host has. Undefined while the index has only a preview of the conversation.
 */
async function readHostMessages(services: IndexServices, row: ConversationRow): Promise<string[] | undefined> {
  const isOnlyInRollout = isOwnRollout(row.facts) && row.findings?.chain.length;
  if (isOnlyInRollout) return [];
  const host = await readConversationText(services, row);
  if (!host) return undefined;
  const { opening, title } = host;
  const turns = [...host.turns, ...readTurnsOnlyInApps(services.db, row)];
  return [
    ...answerTextsOf(opening),
    ...turns.flatMap(({ text, items }) => [typedText(text), ...answerTextsOf(items)]),
    title,
  ];
}

/** A rollout that has just been deleted gives no messages, and no error. */
function readMessagesIfPresent(parts: RolloutPart[], isBare: boolean, range: Partial<ByteRange>): Promise<string[]> {
  return readDistinctMessages(parts, isBare, range).catch(() => []);
}

async function readSessionMessages({ findings }: ConversationRow): Promise<string[]> {
  const messages: string[][] = [];
  for (const { parts, header, held, end } of [...(findings?.chain ?? []), ...(findings?.stitches ?? [])]) {
    messages.push(
      await readMessagesIfPresent(parts, header.format === "bare", { from: held[0]?.from, until: end.bytes }),
    );
  }
  return messages.flat();
}

/** Reads one conversation's text, and returns the write that stores it under the `version` of its findings. */
export async function gatherSearchText(
  services: IndexServices,
  { id, version }: { id: string; version: number },
): Promise<IndexWrite | undefined> {
  const [row] = await readConversationRows(services, [id], (each) => each);
  const stored = row && (await readHostMessages(services, row));
  if (!row || !stored) return undefined;
  const text = [...new Set([...stored, ...(await readSessionMessages(row))])].join("\n");
  return () =>
    services.db.sql.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)", id, version, foldForSearch(text), text);
}
