// Searches every turn of every conversation: the host's, those only its rollouts have, and those made in the bridge.

import { runInBatches } from "../index/batches.ts";
import { type Reach, toReachCondition } from "../index/reach.ts";
import type { IndexServices } from "../index/services.ts";
import { readChosenTitles } from "../store/threads-and-choices.ts";
import { readBridgeTurnTexts } from "../store/turns.ts";
import { pickExcerpt } from "./excerpt.ts";
import { foldForSearch } from "./folding.ts";

/** `ids` are the conversations that match, and `total` is how many were searched. */
type SearchMatches = { ids: string[]; total: number; excerptFor: (id: string) => string };

/**
 * A word also matches the start of an id, from this length on. A shorter one, such as a year, would fit some id by
 * chance.
 */
const SHORTEST_ID_CHARS = 8;

/**
 * Gathers the text of each conversation that has changed since the last search. This is not part of every update, so
 * that only a search pays for it.
 */
export async function gatherSearchTexts(services: IndexServices, reach: Reach): Promise<void> {
  const query = `SELECT id, coalesce(findings.version, 0) AS version
    FROM conversations LEFT JOIN findings USING (id) LEFT JOIN texts USING (id)
    WHERE ${toReachCondition(reach)} AND texts.version IS NOT coalesce(findings.version, -1)`;
  const outdated = services.db.sql.all<{ id: string; version: number }>(query);
  if (outdated.length === 0) return;
  const gathering = await import("./gather-search-text.ts");
  await runInBatches(services.db, outdated, (each) => gathering.gatherSearchText(services, each));
}

function isPrefixOfId(word: string, id: string): boolean {
  return word.length >= SHORTEST_ID_CHARS && id.startsWith(word.toLowerCase());
}

/** Finds the conversations within reach that have every word. `gatherSearchTexts` must have run first. */
export async function searchConversations(
  { db, store }: IndexServices,
  typedWords: string[],
  reach: Reach,
): Promise<SearchMatches> {
  const [titles, turns] = await store.read((sql) => [readChosenTitles(sql), readBridgeTurnTexts(sql)] as const);
  const ownTextOf = (id: string): string => [titles.get(id) ?? [], turns.get(id) ?? []].flat().join("\n");
  const words = typedWords.map(foldForSearch);
  const ids: string[] = [];
  let total = 0;
  const query = `SELECT id, coalesce(folded, '') AS text FROM conversations LEFT JOIN texts USING (id) WHERE ${toReachCondition(reach)}`;
  for (const { id, text } of db.sql.each<{ id: string; text: string }>(query)) {
    const ownText = titles.has(id) || turns.has(id) ? foldForSearch(ownTextOf(id)) : "";
    const holds = (word: string): boolean => text.includes(word) || ownText.includes(word) || isPrefixOfId(word, id);
    if (words.every(holds)) ids.push(id);
    total++;
  }
  const excerptFor = (id: string): string => {
    const [text = ""] = db.sql.column("SELECT text FROM texts WHERE id = ?", id);
    return pickExcerpt(`${text}\n${ownTextOf(id)}`, words);
  };
  return { ids, total, excerptFor };
}
