import type { HostConversation, HostTurn } from "./conversation.ts";
import { isPreamble, promptSketch, sketch, typedText } from "./text-sketch.ts";
import { clip, oneLine } from "./wording.ts";

const MAX_REPLIES = 4;
const MAX_CALL_IDS = 16;
const TITLE_CHARS = 120;

/** A host turn reduced to what matching needs. Texts are sketches. */
export type OutlineTurn = {
  prompt: string;
  time: number | null;
  startsRuntime: boolean;
  replies: string[];
  callIds: string[];
  /** How often the host gave up waiting for this turn. */
  timeouts: number;
};

/** A conversation without its full text: small enough to hold thousands at once. */
export type Outline = Omit<HostConversation, "opening" | "turns"> & { turns: OutlineTurn[] };

function outlineTurn({ text, time, startsRuntime, items }: HostTurn): OutlineTurn {
  const replies = items.flatMap((item) => (item.kind === "message" && sketch(item.text)) || []);
  // Not every Codex version keeps the id of a web search in its rollout.
  const callIds = items.flatMap((item) => (item.kind === "tool" && item.tool !== "fetch" && item.callId) || []);
  const timeouts = items.filter((item) => item.kind === "error" && item.text.includes("Request timed out: tools/call"));
  return {
    prompt: promptSketch(text),
    time,
    startsRuntime,
    replies: replies.slice(0, MAX_REPLIES),
    callIds: callIds.slice(0, MAX_CALL_IDS),
    timeouts: timeouts.length,
  };
}

function titleOf({ title, turns, sourceId }: HostConversation): string {
  const candidates = [title, ...turns.slice(0, 5).map((turn) => turn.text)].map((text) => oneLine(typedText(text)));
  return clip(candidates.find((text) => text !== "" && !isPreamble(text)) ?? sourceId, TITLE_CHARS);
}

export function outlineOf(conversation: HostConversation): Outline {
  const { opening: _, turns, ...facts } = conversation;
  return { ...facts, title: titleOf(conversation), turns: turns.map(outlineTurn) };
}
