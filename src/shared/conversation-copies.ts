// Whether two copies are one conversation, and how a kept one takes in a newer.
import { answersIn, type HostChat, type HostConversation, type HostTurn } from "./conversation.ts";
import { sketch } from "./text-sketch.ts";

/** All that the model said in a turn, without white space. */
export function answerOf({ items }: Pick<HostTurn, "items">): string {
  return answersIn(items).join("").replace(/\s+/g, "");
}

/** Whether a part of the text, such as a key, has been overwritten with one filler. */
function isBlankedIn(text: string, edited: string): boolean {
  const fillers = new Set(edited.split("").filter((character, at) => character !== text[at]));
  const isPartLeft = edited.split("").some((character) => !fillers.has(character));
  return text.length === edited.length && fillers.size === 1 && isPartLeft;
}

function isSameTurn(one: HostTurn, other: HostTurn): boolean {
  // Rounded times can be equal by chance.
  const hasSameMillisecond = one.time !== null && one.time === other.time && one.time % 1000 !== 0;
  const hasSameText = one.text === other.text || sketch(one.text) === sketch(other.text);
  if (hasSameMillisecond) return hasSameText || isBlankedIn(one.text, other.text);
  if (!hasSameText) return false;
  const [first, second] = [answerOf(one), answerOf(other)];
  return first.startsWith(second) || second.startsWith(first);
}

/** Whether either copy is the start of the other. */
export function continues(kept: HostChat, live: HostChat): boolean {
  return kept.turns.every((turn, index) => {
    const twin = live.turns[index];
    return twin === undefined || isSameTurn(turn, twin);
  });
}

function fuller(kept: HostTurn | undefined, live: HostTurn): HostTurn {
  const hasLost = kept && (live.items.length < kept.items.length || answerOf(live).length < answerOf(kept).length);
  return hasLost ? kept : live;
}

/** The kept conversation with all that a copy which `continues` it adds, and with nothing taken away. */
export function extended(kept: HostConversation, live: HostChat): HostConversation {
  if (live.turns.length < kept.turns.length) return kept;
  return {
    ...kept,
    ...live,
    conversationId: kept.conversationId,
    cwd: live.cwd || kept.cwd,
    opening: live.opening.length < kept.opening.length ? kept.opening : live.opening,
    turns: live.turns.map((turn, index) => fuller(kept.turns[index], turn)),
  };
}
