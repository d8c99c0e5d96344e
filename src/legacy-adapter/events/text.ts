import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { EventTranslator } from "./translator.ts";

type TextStream = {
  update: "agent_message_chunk" | "agent_thought_chunk";
  /** The types of the events that carry a piece of the text. */
  deltaTypes: string[];
  /** The type of the event that repeats the text whole, and the field that has it. */
  wholeType: string;
  wholeField: string;
};

const STREAMS: TextStream[] = [
  {
    update: "agent_message_chunk",
    deltaTypes: ["agent_message_delta", "agent_message_content_delta"],
    wholeType: "agent_message",
    wholeField: "message",
  },
  {
    update: "agent_thought_chunk",
    deltaTypes: ["agent_reasoning_delta", "reasoning_content_delta"],
    wholeType: "agent_reasoning",
    wholeField: "text",
  },
];

function createStreamTranslator(
  { update, deltaTypes, wholeType, wholeField }: TextStream,
  useDeltas: boolean,
): EventTranslator {
  let chosenDeltaType: string | undefined;
  let streamed = "";
  const toUpdates = (text: string): SessionUpdate[] =>
    text === "" ? [] : [{ sessionUpdate: update, content: { type: "text", text } }];
  return (event) => {
    const type = String(event.type);
    if (useDeltas && deltaTypes.includes(type) && typeof event.delta === "string") {
      // Codex 0.63 to 0.114 send every delta twice, once under each type, so only the type that came first is used.
      chosenDeltaType ??= type;
      if (type !== chosenDeltaType) return [];
      streamed += event.delta;
      return toUpdates(event.delta);
    }
    const text = event[wholeField];
    if (type !== wholeType || typeof text !== "string") return [];
    // Reasoning is streamed as one text, but then repeated section by section, so `streamed` may span several events.
    const unsent = text.startsWith(streamed) ? text.slice(streamed.length) : "";
    streamed = streamed.startsWith(text) ? streamed.slice(text.length) : "";
    return toUpdates(unsent);
  };
}

/** Translators that pass each answer and thought on exactly once, although Codex sends it as deltas and again whole. */
export function createTextTranslators(useDeltas: boolean): EventTranslator[] {
  return STREAMS.map((stream) => createStreamTranslator(stream, useDeltas));
}
