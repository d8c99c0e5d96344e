// A row as it would be with the user's answers, none of which is stored yet.
import { findIfConfirmed } from "../index/findings.ts";
import type { Work } from "../index/work.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { type Row, withQuotables } from "./rows.ts";
import type { Interest } from "./surroundings.ts";

/** The options that change what has to be looked at. */
export type Suppositions = Pick<MigrationOptions, "cwd" | "recap" | "sessions">;

export function interestIn(all: Suppositions[]): Pick<Interest, "makesSessions"> & { folders: string[] } {
  return { folders: all.flatMap(({ cwd }) => cwd ?? []), makesSessions: all.some(needsMoreThanRow) };
}

export function needsMoreThanRow({ recap, sessions }: Suppositions): boolean {
  return Boolean(recap || sessions?.length);
}

export async function supposing(work: Work, row: Row, { recap, sessions }: Suppositions): Promise<Row> {
  const supposed = sessions?.length ? await findIfConfirmed(work, row.facts.conversationId, sessions) : undefined;
  const confirmed = { ...row, findings: supposed ?? row.findings };
  return recap ? work.store.read((sql) => withQuotables(work.db, sql, confirmed)) : confirmed;
}
