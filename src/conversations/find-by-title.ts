// Finds the conversation that a user means by a typed title. Only a whole title counts, never a part of one.
import { refusal, unknownName } from "../protocol/refusal.ts";
import type { RpcError } from "../rpc/errors.ts";
import { MARK } from "../shared/added-mark.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { oneLine } from "../shared/wording.ts";
import { type ConversationName, examplesOf } from "./find-by-id.ts";

const SURROUNDINGS = /^[\s`'"“”„‘’«»「」『』]+|[\s`'"“”„‘’«»「」『』]+$/g;
const ROW_LABEL = /^\[(?:legacy|migrated|original)\] /;
/** A session list puts the start of the id before titles that would look alike, as in "1862 Fix the login". */
const TAGGED_TITLE = /^(\S{4,}) (.+)$/;

/** `formerTitle` is the host's title, if the user has since renamed the conversation. */
export type Titled = ConversationName & { formerTitle?: string };

function keyOf(title: string): string {
  // Going through capitals makes ß equal to ss, and the two lower-case sigmas equal to each other.
  return oneLine(title).normalize("NFKC").toUpperCase().toLowerCase().replace(SURROUNDINGS, "");
}

/** The conversations that have this title or, if there are none, those that had it before they were renamed. */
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

/**
 * The conversations with the typed title. The user may have copied it from a session list, with a label such as
 * "[legacy]", or from a host's list, with the mark of an added chat.
 */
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

/** The refusal for a text that is the title of one conversation and also the start of another's id. */
export function titleAndId(titled: Titled, withId: ConversationName, typed: string): RpcError {
  const problem = `"${typed}" is the title of ${titled.conversationId}, and begins the id of ${examplesOf([withId])}`;
  return refusal("unknown_conversation", `${problem}. Give the whole id of one.`);
}

/** The refusal for a title that no conversation has. It suggests those whose titles contain the typed text. */
export function unknownTitle(names: Titled[], typed: string): RpcError {
  const part = keyOf(typed).replace(/\.{3}$/, "");
  const similar = part === "" ? [] : names.filter(({ title }) => keyOf(title).includes(part));
  return unknownName(typed, similar.length > 0 ? examplesOf(similar) : undefined);
}
