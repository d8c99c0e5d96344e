import { answerTextsOf, type HostConversation, type HostTurn, type TurnItem } from "../shared/conversation.ts";
import { clip, oneLine } from "../shared/format-text.ts";
import { imprint } from "../shared/imprint.ts";
import type { FullTurnTexts } from "../shared/native-session.ts";
import { findHostNamed } from "./hosts.ts";
import { isOnlyWrapperTitle, promptImprint, typedText } from "./prompts.ts";

/** A turn with more replies than this keeps its first few and its last. */
export const MAX_OUTLINE_REPLIES = 4;
const MAX_OUTLINE_CALL_IDS = 16;
const INDENTED_LINE = /\n(?:\t|[^\S\r\n]{2})/;
const CONVERSATION_TITLE_CHARS = 120;

/** A host turn reduced to what matching needs. Texts are imprints. */
export type OutlineTurn = {
  prompt: string;
  time: number | null;
  startsRuntime: boolean;
  sessionId?: string | null;
  replies: string[];
  callIds: string[];
  /** How often the host gave up waiting for this turn. */
  timeouts: number;
  /** One of the turn's texts has indented lines. An imprint does not show indentation. */
  isIndented?: true;
  wording?: FullTurnTexts;
};

/** A conversation without its full text: small enough to hold thousands at once. */
export type Outline = Omit<HostConversation, "opening" | "turns"> & { turns: OutlineTurn[] };

function listNonBlankAnswers(items: TurnItem[]): string[] {
  return answerTextsOf(items).filter((text) => text.trim() !== "");
}

export function toFullTurnTexts({ text, items }: HostTurn): FullTurnTexts {
  return { prompts: [typedText(text)], replies: listNonBlankAnswers(items) };
}

function toOutlineTurn(turn: HostTurn, timeoutError: string | undefined): OutlineTurn {
  const { text, time, startsRuntime, sessionId, items } = turn;
  const messages = listNonBlankAnswers(items);
  const firstAndLast = messages.filter((_, index) => index < MAX_OUTLINE_REPLIES - 1 || index === messages.length - 1);
  const callIds = items.flatMap((item) => {
    // A web search is left out, because not every version of Codex keeps its id in the rollout.
    if (item.kind !== "tool" || item.tool === "fetch" || !item.callId) return [];
    return [item.callId];
  });
  const timeouts = items.filter((item) => item.kind === "error" && timeoutError && item.text.includes(timeoutError));
  const isIndented = [text, ...messages].some((each) => INDENTED_LINE.test(each));
  return {
    prompt: promptImprint(text),
    time,
    startsRuntime,
    sessionId,
    replies: firstAndLast.map(imprint).filter(Boolean),
    callIds: callIds.slice(0, MAX_OUTLINE_CALL_IDS),
    timeouts: timeouts.length,
    ...(isIndented && { isIndented }),
  };
}

export function deriveHostTitle({ title, turns, sourceId }: HostConversation): string {
  const candidates = [title, ...turns.slice(0, 5).map((turn) => turn.text)].map((text) => oneLine(typedText(text)));
  return clip(
    candidates.find((text) => text !== "" && !isOnlyWrapperTitle(text)) ?? sourceId,
    CONVERSATION_TITLE_CHARS,
  );
}

export function toOutline(conversation: HostConversation): Outline {
  const { opening: _, turns, ...facts } = conversation;
  const timeoutError = findHostNamed(conversation.source)?.retries?.timeoutError;
  return {
    ...facts,
    title: deriveHostTitle(conversation),
    turns: turns.map((turn) => toOutlineTurn(turn, timeoutError)),
  };
}
