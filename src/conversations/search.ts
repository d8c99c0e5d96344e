// Searches every turn of every conversation: the host's, those only its rollouts have, and those made in the bridge.
import { type Changes, inBatches, type Work } from "../index/work.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import { type Range, readMessages } from "../rollouts/transcript.ts";
import { answersIn } from "../shared/conversation.ts";
import { isHostless } from "../sources/hosts.ts";
import { typedText } from "../sources/prompts.ts";
import { chosenTitles } from "../store/routes.ts";
import { bridgeTexts } from "../store/turns.ts";
import { excerptOf } from "./excerpt.ts";
import { folded } from "./folding.ts";
import { type Row, readRows, readTurnsOnlyInApps, textOf } from "./rows.ts";

export type Matches = { ids: string[]; excerptFor: (id: string) => string };

/** Fewer characters, such as a year or a ticket's number, would fit some id by chance. */
const SHORTEST_ID_CHARS = 8;

/** The two kinds of row count their versions apart, and are kept on either side of zero. */
const OUTDATED = `SELECT id, coalesce(findings.version, 0) AS version
  FROM listed LEFT JOIN findings USING (id) LEFT JOIN texts USING (id)
  WHERE texts.version IS NOT coalesce(findings.version, -1)
  UNION ALL SELECT id, -2 - hostless.version FROM hostless LEFT JOIN texts USING (id)
  WHERE texts.version IS NOT -2 - hostless.version`;
const TEXTS = "SELECT id, folded AS text FROM texts WHERE id NOT IN unlisted";

/** Undefined while only its preview has been read. */
async function storedMessages(work: Work, row: Row): Promise<string[] | undefined> {
  const isOnlyInRollout = isHostless(row.facts) && row.findings?.chain.length;
  const host = isOnlyInRollout ? undefined : await textOf(work, row);
  if (!host) return isOnlyInRollout ? [] : undefined;
  const { opening, title } = host;
  const turns = [...host.turns, ...readTurnsOnlyInApps(work.db, row)];
  return [...answersIn(opening), ...turns.flatMap(({ text, items }) => [typedText(text), ...answersIn(items)]), title];
}

/** A file that has just gone has nothing to find. */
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

/** A conversation's text is gathered at the first search after it has changed, so no one else pays for it. */
async function gatherText(work: Work, { id, version }: { id: string; version: number }): Promise<Changes | undefined> {
  const [row] = await readRows(work, [id], (each) => each);
  const stored = row && (await storedMessages(work, row));
  if (!row || !stored) return undefined;
  const text = [...new Set([...stored, ...(await nativeMessages(row))])].join("\n");
  return () => work.db.sql.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)", id, version, folded(text), text);
}

function startsId(word: string, id: string): boolean {
  return word.length >= SHORTEST_ID_CHARS && id.startsWith(word.toLowerCase());
}

/** The conversations that hold every word, and how to get the sentence of one that holds most of them. */
export async function search(work: Work, typedWords: string[]): Promise<Matches> {
  const { db, store } = work;
  await inBatches(db, db.sql.all<{ id: string; version: number }>(OUTDATED), (outdated) => gatherText(work, outdated));
  const [titles, turns] = await store.read((sql) => [chosenTitles(sql), bridgeTexts(sql)] as const);
  const ownTextOf = (id: string): string => [titles.get(id) ?? [], turns.get(id) ?? []].flat().join("\n");
  const words = typedWords.map(folded);
  const found: string[] = [];
  for (const { id, text } of db.sql.each<{ id: string; text: string }>(TEXTS)) {
    const ownText = folded(ownTextOf(id));
    const holds = (word: string): boolean => text.includes(word) || ownText.includes(word) || startsId(word, id);
    if (words.every(holds)) found.push(id);
  }
  const excerptFor = (id: string): string => {
    const [text] = db.sql.column("SELECT text FROM texts WHERE id = ?", id);
    return excerptOf(`${text}\n${ownTextOf(id)}`, words);
  };
  return { ids: found, excerptFor };
}
