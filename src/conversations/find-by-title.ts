// A whole title names a conversation. Part of one never does.
import { refusal, unknownName } from "../protocol/refusal.ts";
import type { RpcError } from "../rpc/errors.ts";
import { MARK } from "../shared/added-mark.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { oneLine } from "../shared/wording.ts";
import { type ConversationName, examplesOf } from "./find-by-id.ts";

const SURROUNDINGS = /^[\s`'"“”„‘’«»「」『』]+|[\s`'"“”„‘’«»「」『』]+$/g;
const ROW_LABEL = /^\[(?:legacy|migrated|original)\] /;
/** Rows that look alike have the start of their id before the title. */
const TAGGED_TITLE = /^(\S{4,}) (.+)$/;

/** `formerTitle` is the host's, where the user has chosen another. */
export type Titled = ConversationName & { formerTitle?: string };

function keyOf(title: string): string {
  // By way of capitals, ß is ss and both sigmas are one.
  return oneLine(title).normalize("NFKC").toUpperCase().toLowerCase().replace(SURROUNDINGS, "");
}

function withTitle(names: Titled[], typed: string): Titled[] {
  const wanted = keyOf(typed);
  if (wanted === "") return [];
  const found = names.filter(({ title }) => keyOf(title) === wanted);
  return found.length > 0 ? found : names.filter(({ formerTitle = "" }) => keyOf(formerTitle) === wanted);
}

function withTaggedTitle(names: Titled[], typed: string): Titled[] {
  const [, tag, title] = TAGGED_TITLE.exec(typed) ?? [];
  if (!tag || !title) return [];
  return withTitle(names, title).filter(({ conversationId }) =>
    legacySessionIdOf(conversationId).toLowerCase().startsWith(tag),
  );
}

/** As the title is, or as a client's list or a host's shows it. */
export function conversationsTitled(names: Titled[], typed: string): Titled[] {
  const key = keyOf(typed);
  const asTyped = withTitle(names, key);
  if (asTyped.length > 0) return asTyped;
  if (key.startsWith(MARK)) return withTitle(names, key.slice(MARK.length));
  if (!ROW_LABEL.test(key)) return [];
  const unlabelled = key.replace(ROW_LABEL, "");
  const found = withTitle(names, unlabelled);
  return found.length > 0 ? found : withTaggedTitle(names, unlabelled);
}

export function sharedTitle(found: Titled[], typed: string): RpcError {
  const problem = `"${typed}" is the title of ${found.length} conversations`;
  return refusal("unknown_conversation", `${problem}, such as ${examplesOf(found)}. Give the id of one.`);
}

export function titleAndId(titled: Titled, withId: ConversationName, typed: string): RpcError {
  const problem = `"${typed}" is the title of ${titled.conversationId}, and begins the id of ${examplesOf([withId])}`;
  return refusal("unknown_conversation", `${problem}. Give the whole id of one.`);
}

export function unknownTitle(names: Titled[], typed: string): RpcError {
  const part = keyOf(typed).replace(/\.{3}$/, "");
  const similar = part === "" ? [] : names.filter(({ title }) => keyOf(title).includes(part));
  return unknownName(typed, similar.length > 0 ? examplesOf(similar) : undefined);
}
