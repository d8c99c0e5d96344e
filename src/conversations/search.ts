// Searches every turn of every conversation: the host's, those only its rollouts have, and those made in the bridge.

import { inBatches } from "../index/batches.ts";
import { conditionOf, type Reach } from "../index/reach.ts";
import type { Work } from "../index/work.ts";
import { chosenTitles } from "../store/routes.ts";
import { bridgeTexts } from "../store/turns.ts";
import { excerptOf } from "./excerpt.ts";
import { folded } from "./folding.ts";

/** `ids` are the conversations that match, and `total` is how many were searched. */
type Matches = { ids: string[]; total: number; excerptFor: (id: string) => string };

/**
 * A word also matches the start of an id, from this length on. A shorter one, such as a year, would fit some id by
 * chance.
 */
const SHORTEST_ID_CHARS = 8;

/**
 * Gathers the text of each conversation that has changed since the last search. This is not part of every update, so
 * that only a search pays for it.
 */
export async function gatherTexts(services: Work, reach: Reach): Promise<void> {
  const query = `SELECT id, coalesce(findings.version, 0) AS version
    FROM conversations LEFT JOIN findings USING (id) LEFT JOIN texts USING (id)
    WHERE ${conditionOf(reach)} AND texts.version IS NOT coalesce(findings.version, -1)`;
  const outdated = services.db.sql.all<{ id: string; version: number }>(query);
  if (outdated.length === 0) return;
  const gathering = await import("./search-text.ts");
  await inBatches(services.db, outdated, (each) => gathering.gatherText(services, each));
}

function startsId(word: string, id: string): boolean {
  return word.length >= SHORTEST_ID_CHARS && id.startsWith(word.toLowerCase());
}

/** Finds the conversations within reach that have every word. `gatherSearchTexts` must have run first. */
export async function search({ db, store }: Work, typedWords: string[], reach: Reach): Promise<Matches> {
  const [titles, turns] = await store.read((sql) => [chosenTitles(sql), bridgeTexts(sql)] as const);
  const ownTextOf = (id: string): string => [titles.get(id) ?? [], turns.get(id) ?? []].flat().join("\n");
  const words = typedWords.map(folded);
  const ids: string[] = [];
  let total = 0;
  const query = `SELECT id, coalesce(folded, '') AS text FROM conversations LEFT JOIN texts USING (id) WHERE ${conditionOf(reach)}`;
  for (const { id, text } of db.sql.each<{ id: string; text: string }>(query)) {
    const ownText = titles.has(id) || turns.has(id) ? folded(ownTextOf(id)) : "";
    const holds = (word: string): boolean => text.includes(word) || ownText.includes(word) || startsId(word, id);
    if (words.every(holds)) ids.push(id);
    total++;
  }
  const excerptFor = (id: string): string => {
    const [text = ""] = db.sql.column("SELECT text FROM texts WHERE id = ?", id);
    return excerptOf(`${text}\n${ownTextOf(id)}`, words);
  };
  return { ids, total, excerptFor };
}
