// Lets a user name a candidate by its number in a list. The list is stored as it was shown, because the candidates'
// order changes with each turn and each rejection.
import * as z from "zod";
import { candidateNumberIn } from "../conversations/find-by-id.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseJson } from "../shared/json.ts";
import { count } from "../shared/wording.ts";
import { prefer, preferenceOf } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";

/** The candidates' ids, in the order of their numbers. */
const shownIds = z.array(z.string());

/** `viewer` is the thread that was shown the list. The terminal's list has no viewer. */
function keyFor(conversationId: string, viewer = ""): string {
  return `candidates ${conversationId} ${viewer}`;
}

export async function noteCandidatesShown(
  store: Store,
  conversationId: string,
  candidates: { id: string }[],
  viewer?: string,
): Promise<void> {
  const ids = JSON.stringify(candidates.map(({ id }) => id));
  await store.onDisk.tryWrite((sql) => prefer(sql, keyFor(conversationId, viewer), ids));
}

/** The ids that `viewer` was last shown, or else those that the terminal was. Undefined if neither has seen a list. */
export async function readCandidatesShown(
  store: Store,
  conversationId: string,
  viewer?: string,
): Promise<string[] | undefined> {
  const json = await store.read(
    (sql) => preferenceOf(sql, keyFor(conversationId, viewer)) ?? preferenceOf(sql, keyFor(conversationId)),
  );
  return shownIds.safeParse(parseJson(json ?? "")).data;
}

/** If `typed` is a number, gives the id that has that number in `shown`. Any other text comes back as it is. */
export function withoutNumber(conversationId: string, shown: string[], typed: string): string {
  const number = candidateNumberIn(typed);
  const id = number === undefined ? typed : shown[number - 1];
  if (id !== undefined) return id;
  const message = `${conversationId} has ${count(shown.length, "candidate")}, so none has the number ${number}.`;
  throw new RpcError(ErrorCode.invalidParams, message);
}
