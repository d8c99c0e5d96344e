// A candidate's number means the session that was shown under it. The order changes with each turn and rejection.
import * as z from "zod";
import { candidateNumberIn } from "../conversations/find-by-id.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { parseJson } from "../shared/json.ts";
import { count } from "../shared/wording.ts";
import { prefer, preferenceOf } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";

/** In the order of their numbers. */
const shownIds = z.array(z.string());

/** `viewer` is the thread that saw the list. The terminal has none. */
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

/** A thread that has seen no list goes by the terminal's. Undefined if neither has. */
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

/** The id that `typed` is the number of, among `shown`. Anything else comes back as it is. */
export function withoutNumber(conversationId: string, shown: string[], typed: string): string {
  const number = candidateNumberIn(typed);
  const id = number === undefined ? typed : shown[number - 1];
  if (id !== undefined) return id;
  const message = `${conversationId} has ${count(shown.length, "candidate")}, so none has the number ${number}.`;
  throw new RpcError(ErrorCode.invalidParams, message);
}
