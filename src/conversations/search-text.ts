// Gathers the text of a conversation that a search goes through: the host's, and what only its rollouts have.
import type { Changes } from "../index/batches.ts";
import type { Work } from "../index/work.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import { type Range, readMessages } from "../rollouts/transcript.ts";
import { answersIn } from "../shared/conversation.ts";
import { isOwnRollout } from "../sources/hosts.ts";
import { typedText } from "../sources/prompts.ts";
import { folded } from "./folding.ts";
import { type Row, readRows, readTurnsOnlyInApps, textOf } from "./rows.ts";

/**
 * The title, prompts and answers that the host has. Undefined while the index has only a preview of the conversation.
 */
async function storedMessages(services: Work, row: Row): Promise<string[] | undefined> {
  const isOnlyInRollout = isOwnRollout(row.facts) && row.findings?.chain.length;
  if (isOnlyInRollout) return [];
  const host = await textOf(services, row);
  if (!host) return undefined;
  const { opening, title } = host;
  const turns = [...host.turns, ...readTurnsOnlyInApps(services.db, row)];
  return [...answersIn(opening), ...turns.flatMap(({ text, items }) => [typedText(text), ...answersIn(items)]), title];
}

/** A rollout that has just been deleted gives no messages, and no error. */
function messagesIn(parts: RolloutPart[], isBare: boolean, range: Partial<Range>): Promise<string[]> {
  return readMessages(parts, isBare, range).catch(() => []);
}

async function nativeMessages({ findings }: Row): Promise<string[]> {
  const messages: string[][] = [];
  for (const { parts, header, held, end } of [...(findings?.chain ?? []), ...(findings?.stitches ?? [])]) {
    messages.push(await messagesIn(parts, header.format === "bare", { from: held[0]?.from, until: end.bytes }));
  }
  return messages.flat();
}

/** Reads one conversation's text, and returns the write that stores it under the `version` of its findings. */
export async function gatherText(
  services: Work,
  { id, version }: { id: string; version: number },
): Promise<Changes | undefined> {
  const [row] = await readRows(services, [id], (each) => each);
  const stored = row && (await storedMessages(services, row));
  if (!row || !stored) return undefined;
  const text = [...new Set([...stored, ...(await nativeMessages(row))])].join("\n");
  return () => services.db.sql.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)", id, version, folded(text), text);
}
