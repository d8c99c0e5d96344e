// Finds the turns that have to be compared by their full texts. Where the imprints are equal, the texts are too.
import type { NativeSession, NativeTurn } from "../shared/native-session.ts";
import { MAX_OUTLINE_REPLIES } from "../sources/outline.ts";
import { type PreparedSubject, toComparableTurn, type WeighedTurn } from "./subject.ts";

function hasSameAnswers({ replies }: WeighedTurn, turn: NativeTurn): boolean {
  return replies.length < MAX_OUTLINE_REPLIES && replies.every((reply) => turn.replies.includes(reply));
}

function hasExactHostTurn({ byPrompt }: PreparedSubject, turn: NativeTurn): boolean {
  const alike = toComparableTurn(turn).promptKeys.flatMap((key) => byPrompt.get(key) ?? []);
  const isSame = (host: WeighedTurn): boolean =>
    !host.isIndented && turn.prompts.includes(host.prompt) && hasSameAnswers(host, turn);
  // A host turn with no answer matches any turn with its prompt, so it is enough only if all such turns match.
  return alike.some((host) => host.replies.length > 0 && isSame(host)) || (alike.length > 0 && alike.every(isSame));
}

/** Gives the indexes of the session's turns that are not, word for word, one of the conversation's. */
export function findTurnsNeedingFullText(subject: PreparedSubject, { turns }: NativeSession): number[] {
  return turns.flatMap((turn, index) => (hasExactHostTurn(subject, turn) ? [] : index));
}
