// Turns the stored turns of a legacy conversation into the ACP updates that replay them to a client.
import { win32 } from "node:path";
import { pathToFileURL } from "node:url";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Inspection } from "../conversations/inspection.ts";
import { legacyTurnsIn } from "../conversations/legacy-turns.ts";
import type { HostConversation, HostTurn, ToolItem, TurnItem } from "../shared/conversation.ts";
import { tidied } from "../sources/hosts.ts";
import { attachmentsOf, typedText } from "../sources/prompts.ts";
import type { Gap } from "../store/migrations.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { type BridgeTurn, turnsOf, updatesOf } from "../store/turns.ts";
import { outputContent } from "./events/translator.ts";

type Chunk = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

function chunk(sessionUpdate: Chunk, text: string, messageId: string): SessionUpdate {
  return { sessionUpdate, messageId, content: { type: "text", text } };
}

export function toolCallOf({ callId, tool: kind, title, status, output }: ToolItem, fallbackId: string): SessionUpdate {
  return {
    sessionUpdate: "tool_call",
    toolCallId: callId ?? fallbackId,
    kind,
    title,
    status,
    content: outputContent(output),
  };
}

function* updatesFor(items: TurnItem[], turnName: string): Generator<SessionUpdate> {
  for (const [index, item] of items.entries()) {
    const id = `${turnName}-${index}`;
    if (item.kind === "tool") {
      yield toolCallOf(item, id);
      continue;
    }
    // Many clients join chunks that follow each other, whatever their ids, so a blank line has to keep them apart.
    const previousKind = items[index - 1]?.kind;
    const needsGap = previousKind === item.kind || previousKind === "error" || item.kind === "error";
    const label = item.kind === "error" ? "Error: " : "";
    const text = `${needsGap ? "\n\n" : ""}${label}${item.text}`;
    yield chunk(item.kind === "reasoning" ? "agent_thought_chunk" : "agent_message_chunk", text, id);
  }
}

function promptUpdates(stored: string, messageId: string): SessionUpdate[] {
  const [text, files] = [typedText(stored), attachmentsOf(stored)];
  const links = files.map((path): SessionUpdate => {
    // The path may come from any system, and `win32.basename` understands both kinds of separator.
    const content = { type: "resource_link", name: win32.basename(path), uri: pathToFileURL(path).href } as const;
    return { sessionUpdate: "user_message_chunk", messageId, content };
  });
  return text === "" && links.length > 0 ? links : [chunk("user_message_chunk", text, messageId), ...links];
}

function hostTurnUpdates({ text, items }: HostTurn, index: number): SessionUpdate[] {
  return [...promptUpdates(text, `turn-${index}`), ...updatesFor(items, `turn-${index}`)];
}

function bridgeTurnUpdates(sql: Statements, { id, prompt }: BridgeTurn): SessionUpdate[] {
  return [chunk("user_message_chunk", prompt, `bridge-turn-${id}`), ...updatesOf(sql, id)];
}

/** Replays one legacy turn as the host or the bridge stored it, and so without the details that only a rollout has. */
export function storedTurn(sql: Statements, host: HostConversation, which: Gap["turn"]): SessionUpdate[] {
  if ("host" in which) {
    const turn = host.turns[which.host];
    return turn ? hostTurnUpdates(tidied(host, turn), which.host) : [];
  }
  const turn = turnsOf(sql, host.conversationId)[which.bridge];
  return turn ? bridgeTurnUpdates(sql, turn) : [];
}

/**
 * Replays a whole legacy conversation: the host's turns and those made through the bridge, in the order they were said.
 */
export async function* legacyHistory(inspection: Inspection, store: Store): AsyncGenerator<SessionUpdate> {
  yield* updatesFor(inspection.host.opening, "opening");
  for await (const turn of legacyTurnsIn(inspection, store)) {
    if ("host" in turn) yield* hostTurnUpdates(turn.host, turn.index);
    else yield* await store.read((sql) => bridgeTurnUpdates(sql, turn.bridge));
  }
}
