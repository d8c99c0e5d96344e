// Searches every turn of every conversation: the host's, those only its rollouts have, and those made in the bridge.
import { fileOf } from "../index/rollout-rows.ts";
import { type Changes, inBatches, type Work } from "../index/work.ts";
import type { RolloutPart } from "../rollouts/rollout-lines.ts";
import { type Range, readMessages } from "../rollouts/transcript.ts";
import type { HostConversation, TurnItem } from "../shared/conversation.ts";
import { typedText } from "../sources/prompts.ts";
import { migrationInForce } from "../store/decisions.ts";
import { chosenTitles } from "../store/routes.ts";
import { bridgeTexts } from "../store/turns.ts";
import { excerptOf, folded } from "./excerpt.ts";
import { type Row, readRows, textOf } from "./rows.ts";

/** Fewer characters, such as a year or a ticket's number, would fit some id by chance. */
const SHORTEST_ID_CHARS = 8;

const OUTDATED = `SELECT id, coalesce(findings.version, 0) AS version
  FROM conversations LEFT JOIN findings USING (id) LEFT JOIN texts USING (id)
  WHERE texts.version IS NOT coalesce(findings.version, -1)`;

function hostMessages({ opening, turns }: HostConversation): string[] {
  const answersIn = (items: TurnItem[]): string[] =>
    items.flatMap((item) => (item.kind === "message" ? item.text : []));
  return [...answersIn(opening), ...turns.flatMap(({ text, items }) => [typedText(text), ...answersIn(items)])];
}

/** A file that has just gone has nothing to find. */
function messagesIn(parts: RolloutPart[], isBare: boolean, range: Partial<Range>): Promise<string[]> {
  return readMessages(parts, isBare, range).catch(() => []);
}

async function nativeMessages({ db }: Work, { findings, decisions }: Row): Promise<string[]> {
  const messages: string[][] = [];
  for (const { parts, header, held } of findings?.chain ?? []) {
    messages.push(
      await messagesIn(parts, header.format === "bare", { from: held[0]?.from, until: held.at(-1)?.until }),
    );
  }
  const migration = migrationInForce(decisions.migrations);
  const migrated = migration && fileOf(db, migration.sessionId);
  if (migrated) messages.push(await messagesIn([{ path: migrated.path }], false, {}));
  return messages.flat();
}

/** A conversation's text is gathered at the first search after it has changed, so no one else pays for it. */
async function gatherText(work: Work, { id, version }: { id: string; version: number }): Promise<Changes | undefined> {
  const [row] = await readRows(work, [id], (each) => each);
  const host = row && (await textOf(work, row.facts));
  if (!host) return undefined;
  const text = [...new Set([...hostMessages(host), ...(await nativeMessages(work, row)), host.title])].join("\n");
  return () => work.db.sql.run("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)", id, version, folded(text), text);
}

function startsId(word: string, id: string): boolean {
  return word.length >= SHORTEST_ID_CHARS && id.startsWith(word.toLowerCase());
}

/** An excerpt of each conversation that holds every word, by its id. */
export async function search(work: Work, typedWords: string[]): Promise<Map<string, string>> {
  const { db, store } = work;
  await inBatches(db, db.sql.all<{ id: string; version: number }>(OUTDATED), (outdated) => gatherText(work, outdated));
  const [titles, turns] = await store.read((sql) => [chosenTitles(sql), bridgeTexts(sql)] as const);
  const ownTextOf = (id: string): string => [titles.get(id) ?? [], turns.get(id) ?? []].flat().join("\n");
  const words = typedWords.map(folded);
  const found: string[] = [];
  for (const { id, text } of db.sql.each<{ id: string; text: string }>("SELECT id, folded AS text FROM texts")) {
    const ownText = folded(ownTextOf(id));
    const holds = (word: string): boolean => text.includes(word) || ownText.includes(word) || startsId(word, id);
    if (words.every(holds)) found.push(id);
  }
  const excerptFor = (id: string): string => {
    const [text] = db.sql.column("SELECT text FROM texts WHERE id = ?", id);
    return excerptOf(`${text}\n${ownTextOf(id)}`, words);
  };
  return new Map(found.map((id) => [id, excerptFor(id)]));
}
