// The rows that a client sees, whether it lists them, asks for them by id or subscribes to them.
import type { SessionInfo } from "@agentclientprotocol/sdk/unstable";
import type { Listing, ListRow } from "../../conversations/listing.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { typedTitle } from "../../sources/prompts.ts";
import { listRowIdOf } from "../session/route.ts";
import type { Threads } from "../session/threads.ts";
import { airFieldsOf, withAirFields } from "./air.ts";
import type { ListServices } from "./list-services.ts";

/**
 * Reads the conversations' rows. A failure gives undefined, so that ordinary sessions are still listed, and the index's
 * own update logs the reason.
 */
export async function tryReadListing(
  { catalog }: ListServices,
  freshness: "asItIs" | "last",
): Promise<Listing | undefined> {
  try {
    if (freshness === "last") await catalog.refresh("everything", { ifQuick: true });
    return await catalog.listing();
  } catch {
    return undefined;
  }
}

/** Returns whether a row's conversation has a turn running, or undefined if no thread has it open. */
function findRowActivity(threads: Threads, rowId: string): "running" | "idle" | undefined {
  const open = threads.all.filter(({ state }) => "route" in state && listRowIdOf(state.route) === rowId);
  if (open.length === 0) return undefined;
  return open.some(({ state }) => state.turn.phase === "running") ? "running" : "idle";
}

export function toSessionInfo({ client, threads }: ListServices, row: ListRow): SessionInfo {
  const { realCwd: _, isArchived: archived, ...info } = row;
  if (!client.usesAirIndex) return info;
  return withAirFields(info, { archived, lastPromptAt: row.updatedAt, state: findRowActivity(threads, row.sessionId) });
}

export function isRowInWorkspace(isHere: (folder: string) => boolean, { cwd, realCwd = cwd }: ListRow): boolean {
  return isHere(cwd) || isHere(realCwd);
}

function withClientIdsInRow(row: Fields, { owners, replacedThreads, released }: Listing): Fields {
  const threadId = replacedThreads[String(row.sessionId)];
  const renamed = threadId ? { ...row, sessionId: threadId } : row;
  const parentId = String(airFieldsOf(row).forkedFrom);
  const forkedFrom = replacedThreads[parentId] ?? (released.includes(parentId) ? undefined : owners[parentId]);
  return forkedFrom ? withAirFields(renamed, { forkedFrom }) : renamed;
}

function withTypedTitle(row: Fields): Fields {
  const title = typeof row.title === "string" ? typedTitle(row.title) : row.title;
  return title === row.title ? row : { ...row, title };
}

/**
 * Returns codex-acp's rows as the client is to see them: under its own ids, and without those that a conversation's row
 * stands for. The result is `rows` itself if nothing changes.
 */
export function translateUpstreamRows(rows: unknown[], listing: Listing | undefined): unknown[] {
  const unlisted = new Set<unknown>(listing?.unlisted);
  const isListed = ({ sessionId }: Fields): boolean => !unlisted.has(sessionId);
  const shown = rows
    .map(fieldsOf)
    // Rows are filtered under both ids, because a replacement session that was repaired has its conversation's row.
    .filter(isListed)
    .map((row) => withTypedTitle(listing ? withClientIdsInRow(row, listing) : row))
    .filter(isListed);
  return shown.length === rows.length && shown.every((row, index) => row === rows[index]) ? rows : shown;
}
