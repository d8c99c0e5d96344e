// Every turn of a conversation: the legacy ones, and those made since, wherever that was.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { pick, uniq } from "es-toolkit";
import type { ChainLink, LiveTurn } from "../migration/chain.ts";
import { legacyIdentities, timelineOf } from "../migration/timeline.ts";
import { type Range, readTurns } from "../rollouts/transcript.ts";
import type { HostTurn, ToolItem, TurnItem } from "../shared/conversation.ts";
import { filePatch, signedLines } from "../shared/patch-text.ts";
import type { ToldTurn } from "../sources/app.ts";
import { promptImprint, readingsOf } from "../sources/prompts.ts";
import type { Store } from "../store/store.ts";
import { turnsOf, updatesOf } from "../store/turns.ts";
import type { Holding } from "./inspection.ts";
import { legacyTurnsIn } from "./legacy-turns.ts";

export type TurnText = Pick<HostTurn, "text" | "items">;

const TOOL_KINDS: ToolItem["tool"][] = ["execute", "edit", "fetch"];
const CODE_FENCE = /^(`{3,})\n(.*)\n\1$/s;

function withUpdate(item: ToolItem, { kind, title, status, content }: ToolCallUpdate): ToolItem {
  const texts = content?.flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : [],
  );
  const patches = content?.flatMap((part) =>
    part.type === "diff"
      ? filePatch(part.path, [...signedLines("-", part.oldText ?? ""), ...signedLines("+", part.newText)])
      : [],
  );
  return {
    ...item,
    patch: patches?.join("\n") || item.patch,
    tool: TOOL_KINDS.find((each) => each === kind) ?? item.tool,
    title: title ?? item.title,
    status: status === "completed" ? status : item.status,
    output: texts?.join("\n").replace(CODE_FENCE, "$2") || item.output,
  };
}

/** What a client was sent during a turn on the legacy runtime. */
export function itemsIn(updates: SessionUpdate[]): TurnItem[] {
  const items: TurnItem[] = [];
  for (const update of updates) {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const callId = update.toolCallId;
      const known = items.findLast((item) => item.kind === "tool" && item.callId === callId);
      const begun: ToolItem = { kind: "tool", callId, tool: "other", title: "", status: "failed", output: "" };
      if (known?.kind === "tool") Object.assign(known, withUpdate(known, update));
      else items.push(withUpdate(begun, update));
    } else if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const last = items.at(-1);
      if (last?.kind === "message") last.text += update.content.text;
      else items.push({ kind: "message", text: update.content.text });
    }
  }
  return items;
}

/** By their numbers. */
async function readLegacyTexts(holding: Holding, store: Store): Promise<Map<number, TurnText>> {
  const texts = new Map<number, TurnText>();
  let nextBridgeTurn = holding.host.turns.length;
  for await (const turn of legacyTurnsIn(holding, store)) {
    if ("host" in turn) {
      texts.set(turn.index, turn.host);
      continue;
    }
    const { id, prompt } = turn.bridge;
    texts.set(nextBridgeTurn++, { text: prompt, items: itemsIn(await store.read((sql) => updatesOf(sql, id))) });
  }
  return texts;
}

async function readLaterTexts(link: ChainLink, turns: LiveTurn[]): Promise<[LiveTurn, TurnText][]> {
  const ends = new Map(link.pieces.map(({ turn, until }) => [turn, until]));
  const ranges = turns.map(({ index, start }): Range => ({ from: start, until: ends.get(index) ?? link.end.bytes }));
  const texts: [LiveTurn, TurnText][] = [];
  for await (const { prompt, items } of readTurns(link.parts, link.header.format === "bare", ranges)) {
    texts.push([turns[texts.length] as LiveTurn, { text: readingsOf(prompt)[0] ?? prompt, items }]);
  }
  return texts;
}

export async function wholeHistory(holding: Holding, store: Store): Promise<ToldTurn[]> {
  const { host, onlyInApps } = holding;
  const bridgeTurns = await store.read((sql) => turnsOf(sql, host.conversationId));
  const hostTurns = host.turns.map(({ text, time }) => ({ prompt: promptImprint(text), time }));
  const timeline = timelineOf(holding, legacyIdentities(hostTurns, bridgeTurns), hostTurns.length);
  const texts = new Map<number | LiveTurn, TurnText>(await readLegacyTexts(holding, store));
  const later = timeline.filter((each) => "link" in each);
  for (const link of uniq(later.map((each) => each.link))) {
    const turns = later.filter((each) => each.link === link).map(({ turn }) => turn);
    for (const [turn, text] of await readLaterTexts(link, turns)) texts.set(turn, text);
  }
  const told = timeline.map((each): ToldTurn => {
    const { text = "", items = [] } = texts.get("link" in each ? each.turn : each.legacy) ?? {};
    return { text, items, ...pick(each, ["time", "mark", "origin", "isAnswered"]) };
  });
  for (const { text, items, time, mark, after } of onlyInApps.toReversed()) {
    told.splice(after, 0, { text, items, time, mark, origin: "", isAnswered: true });
  }
  return told;
}
