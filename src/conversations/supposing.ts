// Shows a conversation's row as it would be with the user's answers to a migration's questions, before any is stored.
import type { Work } from "../index/work.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import { type Row, withQuotables } from "./rows.ts";
import type { Interest } from "./surroundings.ts";

/** The options of a migration that change what has to be read before it can be planned. */
export type Suppositions = Pick<MigrationOptions, "cwd" | "recap" | "sessions" | "resends">;

export function interestIn(all: Suppositions[]): Pick<Interest, "makesSessions"> & { folders: string[] } {
  return { folders: all.flatMap(({ cwd }) => cwd ?? []), makesSessions: all.some(needsMoreThanRow) };
}

/** Whether the stored row will not do: `recap` needs the turns' text, and chosen `sessions` need a new chain. */
export function needsMoreThanRow({ recap, sessions }: Suppositions): boolean {
  return Boolean(recap || sessions?.length);
}

async function withConfirmed(services: Work, row: Row, sessionIds: string[]): Promise<Row> {
  const { findIfConfirmed } = await import("../index/findings.ts");
  return { ...row, findings: (await findIfConfirmed(services, row.facts.conversationId, sessionIds)) ?? row.findings };
}

export async function supposing(services: Work, row: Row, { recap, sessions }: Suppositions): Promise<Row> {
  const confirmed = sessions?.length ? await withConfirmed(services, row, sessions) : row;
  return recap ? services.store.read((sql) => withQuotables(services.db, sql, confirmed)) : confirmed;
}
