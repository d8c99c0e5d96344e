import type { Listing, ListRow } from "../../conversations/listing.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { loadWorkspaceMatcher } from "../../shared/find-workspace.ts";
import { ANSWERED, type Call } from "../call.ts";
import { airFieldsOf } from "./air.ts";
import type { ListServices } from "./list-services.ts";
import { isRowInWorkspace, toSessionInfo, translateUpstreamRows, tryReadListing } from "./rows.ts";

/** ACP and JetBrains Air each have a filter, with words of its own. */
function passesArchiveFilter({ isArchived }: ListRow, params: Fields): boolean {
  const filter = fieldsOf(airFieldsOf(params).list).archived ?? params.archived;
  if (filter === "all" || filter === "include") return true;
  return isArchived === (filter === "archived" || filter === "only");
}

async function selectRowsToAdd(listing: Listing | undefined, params: Fields): Promise<ListRow[]> {
  // All conversations go on page one. Some clients read no further, and codex-acp's cursors then need no wrapping.
  if (!listing || params.cursor) return [];
  const rows = listing.rows.filter((row) => passesArchiveFilter(row, params));
  if (typeof params.cwd !== "string") return rows;
  const isHere = await loadWorkspaceMatcher(params.cwd);
  return rows.filter((row) => isRowInWorkspace(isHere, row));
}

function parseRowTime(row: unknown): number {
  const fields = fieldsOf(row);
  return Date.parse(String(airFieldsOf(fields).lastPromptAt ?? fields.updatedAt)) || 0;
}

function sortRowsNewestFirst(rows: unknown[]): unknown[] {
  return rows.toSorted((one, other) => parseRowTime(other) - parseRowTime(one));
}

export async function listSessions(services: ListServices, call: Call): Promise<unknown> {
  const { upstream } = services;
  const listing = await tryReadListing(services, call.params.cursor ? "asItIs" : "last");
  const added = (await selectRowsToAdd(listing, call.params)).map((row) => toSessionInfo(services, row));
  if (upstream.crashLoopError && added.length > 0) return { sessions: sortRowsNewestFirst(added) };
  upstream.forward(call, (response) => {
    const result = fieldsOf(response.result);
    if (!Array.isArray(result.sessions)) return undefined;
    const shown = translateUpstreamRows(result.sessions, listing);
    const sessions = added.length > 0 ? sortRowsNewestFirst([...shown, ...added]) : shown;
    return sessions === result.sessions ? undefined : { ...response, result: { ...result, sessions } };
  });
  return ANSWERED;
}
