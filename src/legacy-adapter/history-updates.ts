// Turns the stored turns of a legacy conversation into the ACP updates that replay them to a client.
import { win32 } from "node:path";
import { pathToFileURL } from "node:url";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Inspection } from "../conversations/inspection.ts";
import { readLegacyTurns } from "../conversations/legacy-turns.ts";
import type { HostConversation, HostTurn, ToolItem, TurnItem } from "../shared/conversation.ts";
import { tidyHostTurn } from "../sources/hosts.ts";
import { listAttachedPaths, typedText } from "../sources/prompts.ts";
import type { Gap } from "../store/migrations.ts";
import type { Statements } from "../store/sqlite.ts";
import type { Store } from "../store/store.ts";
import { type BridgeTurn, readBridgeTurns, readTurnUpdates } from "../store/turns.ts";
import { toFencedContent } from "./events/translator.ts";

type TextChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

function buildTextChunk(sessionUpdate: TextChunkKind, text: string, messageId: string): SessionUpdate {
  return { sessionUpdate, messageId, content: { type: "text", text } };
}

export function toolItemToUpdate(
  { callId, tool: kind, title, status, output }: ToolItem,
  fallbackId: string,
): SessionUpdate {
  return {
    sessionUpdate: "tool_call",
    toolCallId: callId ?? fallbackId,
    kind,
    title,
    status,
    content: toFencedContent(output),
  };
}

function* turnItemsToUpdates(items: TurnItem[], turnName: string): Generator<SessionUpdate> {
  for (const [index, item] of items.entries()) {
    const id = `${turnName}-${index}`;
    if (item.kind === "tool") {
      yield toolItemToUpdate(item, id);
      continue;
    }
    // Many clients join chunks that follow each other, whatever their ids, so a blank line has to keep them apart.
    const previousKind = items[index - 1]?.kind;
    const needsGap = previousKind === item.kind || previousKind === "error" || item.kind === "error";
    const label = item.kind === "error" ? "Error: " : "";
    const text = `${needsGap ? "\n\n" : ""}${label}${item.text}`;
    yield buildTextChunk(item.kind === "reasoning" ? "agent_thought_chunk" : "agent_message_chunk", text, id);
  }
}

function promptToUpdates(stored: string, messageId: string): SessionUpdate[] {
  const [text, files] = [typedText(stored), listAttachedPaths(stored)];
  const links = files.map((path): SessionUpdate => {
    // The path may come from any system, and `win32.basename` understands both kinds of separator.
    const content = { type: "resource_link", name: win32.basename(path), uri: pathToFileURL(path).href } as const;
    return { sessionUpdate: "user_message_chunk", messageId, content };
  });
  return text === "" && links.length > 0 ? links : [buildTextChunk("user_message_chunk", text, messageId), ...links];
}

function hostTurnToUpdates({ text, items }: HostTurn, index: number): SessionUpdate[] {
  return [...promptToUpdates(text, `turn-${index}`), ...turnItemsToUpdates(items, `turn-${index}`)];
}

function readBridgeTurnUpdates(sql: Statements, { id, prompt }: BridgeTurn): SessionUpdate[] {
  return [buildTextChunk("user_message_chunk", prompt, `bridge-turn-${id}`), ...readTurnUpdates(sql, id)];
}

/** Replays one legacy turn as the host or the bridge stored it, and so without the details that only a rollout has. */
export function readStoredTurnUpdates(sql: Statements, host: HostConversation, which: Gap["turn"]): SessionUpdate[] {
  if ("host" in which) {
    const turn = host.turns[which.host];
    return turn ? hostTurnToUpdates(tidyHostTurn(host, turn), which.host) : [];
  }
  const turn = readBridgeTurns(sql, host.conversationId)[which.bridge];
  return turn ? readBridgeTurnUpdates(sql, turn) : [];
}

/**
 * Replays a whole legacy conversation: the host's turns and those made through the bridge, in the order they were said.
 */
export async function* readLegacyHistory(inspection: Inspection, store: Store): AsyncGenerator<SessionUpdate> {
  yield* turnItemsToUpdates(inspection.host.opening, "opening");
  for await (const turn of readLegacyTurns(inspection, store)) {
    if ("host" in turn) yield* hostTurnToUpdates(turn.host, turn.index);
    else yield* await store.read((sql) => readBridgeTurnUpdates(sql, turn.bridge));
  }
}
