// Compares a conversation that the bridge has kept in its store with the live one that its source holds today.

import { answerTextsOf, type HostChat, type HostConversation, type HostTurn } from "./conversation.ts";
import { isRedactionOf } from "./redaction.ts";
import { sketch } from "./text-sketch.ts";

/** All that the model said in a turn, without white space. */
export function joinAnswersWithoutSpace({ items }: Pick<HostTurn, "items">): string {
  return answerTextsOf(items).join("").replace(/\s+/g, "");
}

function hasRedactedAnswer(kept: HostTurn, live: HostTurn): boolean {
  return isRedactionOf(answerTextsOf(kept.items).join("\n"), answerTextsOf(live.items).join("\n"));
}

function isSameHostTurn(kept: HostTurn, live: HostTurn): boolean {
  const hasSamePrompt = kept.text === live.text || sketch(kept.text) === sketch(live.text);
  if (!hasSamePrompt && !isRedactionOf(kept.text, live.text)) return false;
  // The same millisecond proves that two turns are one, but times that were rounded to seconds can be equal by chance.
  const hasSameMillisecond = kept.time !== null && kept.time === live.time && kept.time % 1000 !== 0;
  if (hasSameMillisecond) return true;
  const [first, second] = [joinAnswersWithoutSpace(kept), joinAnswersWithoutSpace(live)];
  return first.startsWith(second) || second.startsWith(first) || hasRedactedAnswer(kept, live);
}

/** Whether the kept and the live chat are one conversation, which they are if either is the start of the other. */
export function isSameConversation(kept: HostChat, live: HostChat): boolean {
  return kept.turns.every((turn, index) => {
    const twin = live.turns[index];
    return twin === undefined || isSameHostTurn(turn, twin);
  });
}

/** Picks the live turn, unless it has lost items or text since it was kept. A redaction does not count as a loss. */
function pickFullerTurn(kept: HostTurn | undefined, live: HostTurn): HostTurn {
  if (!kept) return live;
  const isShorter =
    joinAnswersWithoutSpace(live).length < joinAnswersWithoutSpace(kept).length && !hasRedactedAnswer(kept, live);
  const hasLost = live.items.length < kept.items.length || isShorter;
  return hasLost ? { ...kept, text: live.text } : live;
}

/** Adds to a kept conversation all that is new in its live chat, and takes nothing away. */
export function extendKeptConversation(kept: HostConversation, live: HostChat): HostConversation {
  if (live.turns.length < kept.turns.length) return kept;
  return {
    ...kept,
    ...live,
    conversationId: kept.conversationId,
    cwd: live.cwd || kept.cwd,
    opening: live.opening.length < kept.opening.length ? kept.opening : live.opening,
    turns: live.turns.map((turn, index) => pickFullerTurn(kept.turns[index], turn)),
  };
}
