// A source's clock can be off by a steady amount. Each conversation reports the offset that it shows, and the offset
// that most of them agree on is allowed for in matching.
import { uniq } from "es-toolkit";
import { agreedOffset, isSameOffset } from "../resolver/clock.ts";
import type { IndexDatabase } from "./database.ts";

/** One conversation's offset. It has none if the conversation shows none, or is gone. */
export type Witness = { id: string; origin?: string; offset?: number };

type Shown = [id: string, offset: number];

function shownIn({ sql }: IndexDatabase, origin: string): Shown[] {
  return sql.tuples("SELECT id, offsetMs FROM clock_offsets WHERE origin = ?", origin);
}

export function clockOffsetOf(db: IndexDatabase, origin: string): number | undefined {
  return agreedOffset(shownIn(db, origin).map(([, offset]) => offset));
}

function storedWitness({ sql }: IndexDatabase, id: string): Witness | undefined {
  return sql.get("SELECT id, origin, offsetMs AS offset FROM clock_offsets WHERE id = ?", id);
}

/**
 * Stores the reports. If the agreed offset moves, the conversations that now agree with it, or have ceased to, must be
 * resolved again. They are queued, and their ids are returned.
 */
export function recordWitnesses(db: IndexDatabase, reports: Witness[]): string[] {
  const changed = reports.filter(({ id, offset }) => storedWitness(db, id)?.offset !== offset);
  if (changed.length === 0) return [];
  const origins = uniq(changed.flatMap(({ id, origin }) => origin ?? storedWitness(db, id)?.origin ?? []));
  const offsetsBefore = new Map(origins.map((origin) => [origin, clockOffsetOf(db, origin)]));
  return db.write(() => {
    for (const { id, origin, offset } of changed) {
      if (offset === undefined) db.sql.run("DELETE FROM clock_offsets WHERE id = ?", id);
      else db.sql.run("INSERT OR REPLACE INTO clock_offsets VALUES (?, ?, ?)", id, origin, offset);
    }
    const affected = [...offsetsBefore].flatMap(([origin, before]) => {
      const now = clockOffsetOf(db, origin);
      const hasAgreementChanged = ([, offset]: Shown): boolean =>
        isSameOffset(offset, before) !== isSameOffset(offset, now);
      return shownIn(db, origin)
        .filter(hasAgreementChanged)
        .map(([id]) => id);
    });
    db.addTodo("conversation", affected);
    return affected;
  });
}
