// Lets a user name a candidate by its number in a list. The list is stored as it was shown, because the candidates'
// order changes with each turn and each rejection.
import * as z from "zod";
import { parseCandidateNumber } from "../conversations/find-by-id.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { formatCount } from "../shared/format-text.ts";
import { parseJson } from "../shared/json.ts";
import { readPreference, storePreference } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";

/** The candidates' ids, in the order of their numbers. */
const shownCandidateIdsSchema = z.array(z.string());

/** `viewer` is the thread that was shown the list. The terminal's list has no viewer. */
function shownCandidatesKey(conversationId: string, viewer = ""): string {
  return `candidates ${conversationId} ${viewer}`;
}

export async function noteCandidatesShown(
  store: Store,
  conversationId: string,
  candidates: { id: string }[],
  viewer?: string,
): Promise<void> {
  const ids = JSON.stringify(candidates.map(({ id }) => id));
  await store.onDisk.tryWrite((sql) => storePreference(sql, shownCandidatesKey(conversationId, viewer), ids));
}

/** The ids that `viewer` was last shown, or else those that the terminal was. Undefined if neither has seen a list. */
export async function readCandidatesShown(
  store: Store,
  conversationId: string,
  viewer?: string,
): Promise<string[] | undefined> {
  const json = await store.read(
    (sql) =>
      readPreference(sql, shownCandidatesKey(conversationId, viewer)) ??
      readPreference(sql, shownCandidatesKey(conversationId)),
  );
  return shownCandidateIdsSchema.safeParse(parseJson(json ?? "")).data;
}

/** If `typed` is a number, gives the id that has that number in `shown`. Any other text comes back as it is. */
export function resolveCandidateNumber(conversationId: string, shown: string[], typed: string): string {
  const number = parseCandidateNumber(typed);
  const id = number === undefined ? typed : shown[number - 1];
  if (id !== undefined) return id;
  const message = `${conversationId} has ${formatCount(shown.length, "candidate")}, so none has the number ${number}.`;
  throw new RpcError(ErrorCode.invalidParams, message);
}
