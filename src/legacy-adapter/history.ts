import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Inspection } from "../conversations/inspection.ts";
import type { ChainLink } from "../migration/chain.ts";
import { readTurns } from "../rollouts/transcript.ts";
import type { HostTurn, TurnItem } from "../shared/conversation.ts";
import type { Store } from "../store/store.ts";
import { turnsOf, updatesOf } from "../store/turns.ts";
import { outputContent } from "./events/translator.ts";

type Chunk = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

function chunk(sessionUpdate: Chunk, text: string, messageId: string): SessionUpdate {
  return { sessionUpdate, messageId, content: { type: "text", text } };
}

function* updatesFor(items: TurnItem[], turnName: string): Generator<SessionUpdate> {
  for (const [index, item] of items.entries()) {
    const id = `${turnName}-${index}`;
    if (item.kind === "tool") {
      const { callId, tool: kind, title, status, output } = item;
      yield {
        sessionUpdate: "tool_call",
        toolCallId: callId ?? id,
        kind,
        title,
        status,
        content: outputContent(output),
      };
      continue;
    }
    // Many clients join chunks that follow each other, whatever their ids.
    const gap = items[index - 1]?.kind === item.kind || item.kind === "error" || items[index - 1]?.kind === "error";
    const text = `${gap ? "\n\n" : ""}${item.kind === "error" ? "Error: " : ""}${item.text}`;
    yield chunk(item.kind === "reasoning" ? "agent_thought_chunk" : "agent_message_chunk", text, id);
  }
}

/** The rollout's account of a turn is the fuller one. What only the host has is added to it. */
function combine(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  if (!native.some((item) => item.kind === "message")) {
    return [
      ...native.filter((item) => item.kind === "reasoning"),
      ...(stored.length > 0 ? stored : native.filter((item) => item.kind === "tool")),
    ];
  }
  const squeezed = (text: string): string => text.replace(/\s+/g, "");
  const said = squeezed(native.map((item) => (item.kind === "message" ? item.text : "")).join(""));
  const storedCalls = new Map(
    stored.flatMap((item) => (item.kind === "tool" && item.callId ? [[item.callId, item] as const] : [])),
  );
  const nativeCalls = new Set(native.map((item) => item.kind === "tool" && (item.callId ?? item.tool)));
  const isOnlyStored = (item: TurnItem): boolean =>
    item.kind === "tool"
      ? !nativeCalls.has(item.callId ?? "") && !nativeCalls.has(item.tool)
      : !said.includes(squeezed(item.text));
  const named = native.map((item) => {
    const twin = item.kind === "tool" && item.callId ? storedCalls.get(item.callId) : undefined;
    return twin && item.kind === "tool" ? { ...twin, output: twin.output || item.output } : item;
  });
  return [...stored.filter(isOnlyStored), ...named];
}

type NativeTurns = AsyncGenerator<TurnItem[], void>;

/** For each of the host's turns that a link holds, the reader whose next turn it is. */
function readersByTurn(chain: ChainLink[]): Map<number, NativeTurns> {
  const pairs = chain.flatMap(({ parts, header, held }) => {
    const reader = readTurns(parts, header.format === "bare", held);
    return held.map(({ turn }) => [turn, reader] as const);
  });
  return new Map(pairs);
}

async function itemsOf(turn: HostTurn, reader: NativeTurns | undefined): Promise<TurnItem[]> {
  // The host's text alone is still the history if the rollout has just gone.
  const native = await reader?.next().catch(() => undefined);
  return native?.value ? combine(turn.items, native.value) : turn.items;
}

async function* hostHistory({ host, chain }: Inspection): AsyncGenerator<SessionUpdate> {
  const readers = readersByTurn(chain);
  yield* updatesFor(host.opening, "opening");
  try {
    for (const [index, turn] of host.turns.entries()) {
      yield chunk("user_message_chunk", turn.text, `turn-${index}`);
      yield* updatesFor(await itemsOf(turn, readers.get(index)), `turn-${index}`);
    }
  } finally {
    for (const reader of new Set(readers.values())) await reader.return();
  }
}

/** The legacy conversation as a client is shown it: the host's turns, and then those made through the bridge. */
export async function* legacyHistory(inspection: Inspection, store: Store): AsyncGenerator<SessionUpdate> {
  const { host } = inspection;
  yield* hostHistory(inspection);
  for (const { id, prompt } of await store.read((sql) => turnsOf(sql, host.conversationId))) {
    yield chunk("user_message_chunk", prompt, `bridge-turn-${id}`);
    yield* await store.read((sql) => updatesOf(sql, id));
  }
}
