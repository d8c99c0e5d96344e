import type { Work } from "../index/work.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { Inspection } from "./inspection.ts";
import { readRows, readTurnsOnlyInApps, textOf } from "./rows.ts";
import { situationOf } from "./situation.ts";
import { type Reader, surroundingsOf } from "./surroundings.ts";
import { viewOf } from "./view.ts";

/** From the rows as they are, with the folders looked for anew. Undefined while the index lacks the conversation. */
export async function inspectNow(
  work: Work,
  reader: Reader,
  conversationId: string,
  cwd?: string,
): Promise<Inspection | undefined> {
  const [stored] = await readRows(work, [conversationId], (row) => row);
  const host = stored && (await textOf(work, stored));
  // The text is ahead of the row for a moment while it is being indexed.
  if (!host || host.turns.length !== stored.facts.hostTurns) return undefined;
  const row = { ...stored, realCwd: (await findWorkspace(host.cwd)) ?? null };
  const folders = [host.cwd, ...row.decisions.migrations.slice(-1).map((record) => record.cwd), cwd ?? []].flat();
  const situation = situationOf(row, await surroundingsOf(work, reader, { ids: [conversationId], folders }), cwd);
  return {
    ...situation,
    host,
    onlyInApps: readTurnsOnlyInApps(work.db, row),
    conversation: viewOf(row, situation),
    isIndexing: !row.findings,
    hasUnlistedCandidates: row.findings?.resolution.isSampled ?? false,
  };
}
