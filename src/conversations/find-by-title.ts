// Finds the conversation that a user means by a typed title. Only a whole title counts, never a part of one.
import { refusal, unknownName } from "../protocol/refusal.ts";
import type { RpcError } from "../rpc/errors.ts";
import { ADDED_CHAT_TICK } from "../shared/added-chat-tick.ts";
import { oneLine } from "../shared/format-text.ts";
import { toPreservedId } from "../shared/ids.ts";
import { type ConversationName, describeExamples } from "./find-by-id.ts";

const ENCLOSING_QUOTES = /^[\s`'"“”„‘’«»「」『』]+|[\s`'"“”„‘’«»「」『』]+$/g;
const ROW_LABEL = /^\[(?:legacy|migrated|original)\] /;
/** A session list puts the start of the id before titles that would look alike, as in "1862 Fix the login". */
const TAGGED_TITLE = /^(\S{4,}) (.+)$/;

/** `formerTitle` is the host's title, if the user has since renamed the conversation. */
export type TitledConversation = ConversationName & { formerTitle?: string };

function normalizeTitle(title: string): string {
  // Going through capitals makes ß equal to ss, and the two lower-case sigmas equal to each other.
  return oneLine(title).normalize("NFKC").toUpperCase().toLowerCase().replace(ENCLOSING_QUOTES, "");
}

/** The conversations that have this title or, if there are none, those that had it before they were renamed. */
function filterByTitle(names: TitledConversation[], typed: string): TitledConversation[] {
  const wanted = normalizeTitle(typed);
  if (wanted === "") return [];
  const found = names.filter(({ title }) => normalizeTitle(title) === wanted);
  return found.length > 0 ? found : names.filter(({ formerTitle = "" }) => normalizeTitle(formerTitle) === wanted);
}

function filterByTaggedTitle(names: TitledConversation[], typed: string): TitledConversation[] {
  const [, tag, title] = TAGGED_TITLE.exec(typed) ?? [];
  if (!tag || !title) return [];
  return filterByTitle(names, title).filter(({ conversationId }) =>
    toPreservedId(conversationId).toLowerCase().startsWith(tag),
  );
}

/**
 * The conversations with the typed title. The user may have copied it from a session list, with a label such as
 * "[legacy]", or from a host's list, with the mark of an added chat.
 */
export function matchConversationsByTitle(names: TitledConversation[], typed: string): TitledConversation[] {
  const key = normalizeTitle(typed);
  const asTyped = filterByTitle(names, key);
  if (asTyped.length > 0) return asTyped;
  if (key.startsWith(ADDED_CHAT_TICK)) return filterByTitle(names, key.slice(ADDED_CHAT_TICK.length));
  if (!ROW_LABEL.test(key)) return [];
  const unlabelled = key.replace(ROW_LABEL, "");
  const found = filterByTitle(names, unlabelled);
  return found.length > 0 ? found : filterByTaggedTitle(names, unlabelled);
}

export function sharedTitleError(found: TitledConversation[], typed: string): RpcError {
  const problem = `"${typed}" is the title of ${found.length} conversations`;
  return refusal("unknown_conversation", `${problem}, such as ${describeExamples(found)}. Give the id of one.`);
}

/** The refusal for a text that is the title of one conversation and also the start of another's id. */
export function titleOrIdError(titled: TitledConversation, withId: ConversationName, typed: string): RpcError {
  const problem = `"${typed}" is the title of ${titled.conversationId}, and begins the id of ${describeExamples([withId])}`;
  return refusal("unknown_conversation", `${problem}. Give the whole id of one.`);
}

/** The refusal for a title that no conversation has. It suggests those whose titles contain the typed text. */
export function unknownTitleError(names: TitledConversation[], typed: string): RpcError {
  const part = normalizeTitle(typed).replace(/\.{3}$/, "");
  const similar = part === "" ? [] : names.filter(({ title }) => normalizeTitle(title).includes(part));
  return unknownName(typed, similar.length > 0 ? describeExamples(similar) : undefined);
}
