import type { Listing, ListRow } from "../../catalog/listing.ts";
import { workspaceTest } from "../../migration/workspace.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import type { Bridge } from "../bridge.ts";
import { type Call, FORWARDED } from "../call.ts";

async function rowsToAdd(listing: Listing, { cursor, cwd, archived }: Fields): Promise<ListRow[]> {
  // All go on page one: some clients read no further, and codex-acp's cursors then need no wrapping.
  if (cursor || archived === true) return [];
  if (typeof cwd !== "string") return listing.rows;
  const isHere = await workspaceTest(cwd);
  return listing.rows.filter((row) => isHere(row.cwd) || isHere(row.realCwd ?? row.cwd));
}

function byRecency(a: unknown, b: unknown): number {
  const timeOf = (row: unknown): number => Date.parse(String(fieldsOf(row).updatedAt)) || 0;
  return timeOf(b) - timeOf(a);
}

export async function listSessions({ index, upstream }: Bridge, call: Call): Promise<unknown> {
  const listing = await index.listing(Boolean(call.params.cursor));
  const added = listing ? (await rowsToAdd(listing, call.params)).map(({ realCwd: _, ...row }) => row) : [];
  if (upstream.givenUp && added.length > 0) return { sessions: added.sort(byRecency) };
  const unlisted = new Set<unknown>(listing?.unlisted);
  upstream.forward(call, (response) => {
    const result = fieldsOf(response.result);
    if (!Array.isArray(result.sessions)) return undefined;
    const shown = result.sessions.filter((row) => !unlisted.has(fieldsOf(row).sessionId));
    if (added.length === 0 && shown.length === result.sessions.length) return undefined;
    return {
      ...response,
      result: { ...result, sessions: added.length > 0 ? [...shown, ...added].sort(byRecency) : shown },
    };
  });
  return FORWARDED;
}
