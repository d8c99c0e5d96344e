import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Translator } from "./translator.ts";

type Stream = { update: "agent_message_chunk" | "agent_thought_chunk"; deltas: string[]; whole: string; field: string };

const STREAMS: Stream[] = [
  {
    update: "agent_message_chunk",
    deltas: ["agent_message_delta", "agent_message_content_delta"],
    whole: "agent_message",
    field: "message",
  },
  {
    update: "agent_thought_chunk",
    deltas: ["agent_reasoning_delta", "reasoning_content_delta"],
    whole: "agent_reasoning",
    field: "text",
  },
];

function streamTranslator({ update, deltas, whole, field }: Stream, useDeltas: boolean): Translator {
  let chosenDelta: string | undefined;
  let streamed = "";
  const chunk = (text: string): SessionUpdate[] =>
    text === "" ? [] : [{ sessionUpdate: update, content: { type: "text", text } }];
  return (event) => {
    const type = String(event.type);
    if (useDeltas && deltas.includes(type) && typeof event.delta === "string") {
      // Codex 0.63 to 0.114 send every delta under both names.
      chosenDelta ??= type;
      if (type !== chosenDelta) return [];
      streamed += event.delta;
      return chunk(event.delta);
    }
    const text = event[field];
    if (type !== whole || typeof text !== "string") return [];
    // Reasoning streams in one go and is then repeated section by section.
    const unsent = text.startsWith(streamed) ? text.slice(streamed.length) : "";
    streamed = streamed.startsWith(text) ? streamed.slice(text.length) : "";
    return chunk(unsent);
  };
}

/** Gives each text exactly once, though Codex sends it as deltas and then again whole. */
export function textTranslators(useDeltas: boolean): Translator[] {
  return STREAMS.map((stream) => streamTranslator(stream, useDeltas));
}
