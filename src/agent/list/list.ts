import type { Listing, ListRow } from "../../conversations/listing.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { workspaceTest } from "../../shared/find-workspace.ts";
import { ANSWERED, type Call } from "../call.ts";
import { airFieldsOf } from "./air.ts";
import type { ListServices } from "./list-services.ts";
import { liesIn, sessionInfoOf, shownRows, tryListing } from "./rows.ts";

/** ACP and JetBrains Air each have a filter, with words of its own. */
function passesArchiveFilter({ isArchived }: ListRow, params: Fields): boolean {
  const filter = fieldsOf(airFieldsOf(params).list).archived ?? params.archived;
  if (filter === "all" || filter === "include") return true;
  return isArchived === (filter === "archived" || filter === "only");
}

async function rowsToAdd(listing: Listing | undefined, params: Fields): Promise<ListRow[]> {
  // All conversations go on page one. Some clients read no further, and codex-acp's cursors then need no wrapping.
  if (!listing || params.cursor) return [];
  const rows = listing.rows.filter((row) => passesArchiveFilter(row, params));
  if (typeof params.cwd !== "string") return rows;
  const isHere = await workspaceTest(params.cwd);
  return rows.filter((row) => liesIn(isHere, row));
}

function timeOf(row: unknown): number {
  const fields = fieldsOf(row);
  return Date.parse(String(airFieldsOf(fields).lastPromptAt ?? fields.updatedAt)) || 0;
}

function newestFirst(rows: unknown[]): unknown[] {
  return rows.toSorted((one, other) => timeOf(other) - timeOf(one));
}

export async function listSessions(services: ListServices, call: Call): Promise<unknown> {
  const { upstream } = services;
  const listing = await tryListing(services, call.params.cursor ? "asItIs" : "last");
  const added = (await rowsToAdd(listing, call.params)).map((row) => sessionInfoOf(services, row));
  if (upstream.crashLoopError && added.length > 0) return { sessions: newestFirst(added) };
  upstream.forward(call, (response) => {
    const result = fieldsOf(response.result);
    if (!Array.isArray(result.sessions)) return undefined;
    const shown = shownRows(result.sessions, listing);
    const sessions = added.length > 0 ? newestFirst([...shown, ...added]) : shown;
    return sessions === result.sessions ? undefined : { ...response, result: { ...result, sessions } };
  });
  return ANSWERED;
}
