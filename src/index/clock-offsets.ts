// A source's clock can be off by a steady amount. Each conversation reports the offset that it shows, and the offset
// that most of them agree on is allowed for in matching.
import { uniq } from "es-toolkit";
import { findAgreedClockOffset, isSameOffset } from "../resolver/clock.ts";
import type { IndexDatabase } from "./database.ts";

/** One conversation's offset. It has none if the conversation shows none, or is gone. */
export type ClockReport = { id: string; origin?: string; offset?: number };

type ConversationOffset = [id: string, offset: number];

function readClockOffsets({ sql }: IndexDatabase, origin: string): ConversationOffset[] {
  return sql.tuples("SELECT id, offsetMs FROM clock_offsets WHERE origin = ?", origin);
}

export function readAgreedClockOffset(db: IndexDatabase, origin: string): number | undefined {
  return findAgreedClockOffset(readClockOffsets(db, origin).map(([, offset]) => offset));
}

function readClockReport({ sql }: IndexDatabase, id: string): ClockReport | undefined {
  return sql.get("SELECT id, origin, offsetMs AS offset FROM clock_offsets WHERE id = ?", id);
}

/**
 * Stores the reports. If the agreed offset moves, the conversations that now agree with it, or have ceased to, must be
 * resolved again. They are queued, and their ids are returned.
 */
export function storeClockReports(db: IndexDatabase, reports: ClockReport[]): string[] {
  const changed = reports.filter(({ id, offset }) => readClockReport(db, id)?.offset !== offset);
  if (changed.length === 0) return [];
  const origins = uniq(changed.flatMap(({ id, origin }) => origin ?? readClockReport(db, id)?.origin ?? []));
  const offsetsBefore = new Map(origins.map((origin) => [origin, readAgreedClockOffset(db, origin)]));
  return db.write(() => {
    for (const { id, origin, offset } of changed) {
      if (offset === undefined) db.sql.run("DELETE FROM clock_offsets WHERE id = ?", id);
      else db.sql.run("INSERT OR REPLACE INTO clock_offsets VALUES (?, ?, ?)", id, origin, offset);
    }
    const affected = [...offsetsBefore].flatMap(([origin, before]) => {
      const now = readAgreedClockOffset(db, origin);
      const hasAgreementChanged = ([, offset]: ConversationOffset): boolean =>
        isSameOffset(offset, before) !== isSameOffset(offset, now);
      return readClockOffsets(db, origin)
        .filter(hasAgreementChanged)
        .map(([id]) => id);
    });
    db.addTodo("conversation", affected);
    return affected;
  });
}
