// Shows a conversation's row as it would be with the user's answers to a migration's questions, before any is stored.
import type { IndexServices } from "../index/services.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { MachineStateRequest } from "./machine-state.ts";
import { type ConversationRow, loadQuotables } from "./rows.ts";

/** The options of a migration that change what has to be read before it can be planned. */
export type Suppositions = Pick<MigrationOptions, "cwd" | "recap" | "sessions" | "resends">;

export function toMachineStateRequest(
  all: Suppositions[],
): Pick<MachineStateRequest, "makesSessions"> & { folders: string[] } {
  return { folders: all.flatMap(({ cwd }) => cwd ?? []), makesSessions: all.some(needsMoreThanRow) };
}

/** Whether the stored row will not do: `recap` needs the turns' text, and chosen `sessions` need a new chain. */
export function needsMoreThanRow({ recap, sessions }: Suppositions): boolean {
  return Boolean(recap || sessions?.length);
}

async function supposeConfirmed(
  services: IndexServices,
  row: ConversationRow,
  sessionIds: string[],
): Promise<ConversationRow> {
  const { findIfConfirmed } = await import("../index/findings.ts");
  return { ...row, findings: (await findIfConfirmed(services, row.facts.conversationId, sessionIds)) ?? row.findings };
}

export async function applySuppositions(
  services: IndexServices,
  row: ConversationRow,
  { recap, sessions }: Suppositions,
): Promise<ConversationRow> {
  const confirmed = sessions?.length ? await supposeConfirmed(services, row, sessions) : row;
  return recap ? services.store.read((sql) => loadQuotables(services.db, sql, confirmed)) : confirmed;
}
