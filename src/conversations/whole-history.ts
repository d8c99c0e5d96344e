// Every turn of a conversation: the legacy ones, and those made in any of its migrated sessions.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { sortBy } from "es-toolkit";
import { type ChainLink, laterLinkOf, laterTurnsOf } from "../migration/chain.ts";
import { rankOfLater } from "../migration/material.ts";
import type { SaidTurn } from "../migration/said-order.ts";
import { readRollout, summaryOf } from "../rollouts/read-rollout.ts";
import { copiedTurnsOf } from "../rollouts/summary.ts";
import { readTurns } from "../rollouts/transcript.ts";
import type { HostTurn, ToolItem, TurnItem } from "../shared/conversation.ts";
import type { Places } from "../shared/places.ts";
import { readingsOf } from "../sources/prompts.ts";
import type { Store } from "../store/store.ts";
import { updatesOf } from "../store/turns.ts";
import type { Holding } from "./inspection.ts";
import { legacyTurnsIn } from "./legacy-turns.ts";

export type ToldTurn = Pick<HostTurn, "text" | "time" | "items">;

/** `rank` is a legacy turn's place, or one between two of them. */
type Ranked = ToldTurn & { rank: number };

const TOOL_KINDS: ToolItem["tool"][] = ["execute", "edit", "fetch"];
const CODE_FENCE = /^(`{3,})\n(.*)\n\1$/s;

function withUpdate(item: ToolItem, { kind, title, status, content }: ToolCallUpdate): ToolItem {
  const texts = content?.flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : [],
  );
  return {
    ...item,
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

/** The index does not read the stitch in force after each of its turns. */
async function stitchInForce({ session, inForce, chain, stitches }: Holding, codexHome: string): Promise<ChainLink[]> {
  const file = session?.file;
  if (!file || [...chain, ...stitches].some(({ id }) => id === session.id)) return [];
  const reading = await readRollout(file.path, codexHome, { isThorough: true });
  const laterFrom = copiedTurnsOf(summaryOf(reading));
  return [laterLinkOf(session.id, { file, reading }, { laterFrom, migratedAfter: inForce?.legacyTurns ?? null })];
}

async function laterTurnsIn(link: ChainLink, legacyTurns: SaidTurn[]): Promise<Ranked[]> {
  const later = laterTurnsOf(link);
  const ranges = later.map(({ start }, index) => ({ from: start, until: later[index + 1]?.start ?? link.end.bytes }));
  const lastHeld = legacyTurns.findIndex(({ turn }) => turn === link.held.at(-1)?.turn);
  const turns: Ranked[] = [];
  if (ranges.length === 0) return turns;
  for await (const { prompt, time, items } of readTurns(link.parts, link.header.format === "bare", ranges)) {
    const rank = rankOfLater(link, ranges[turns.length] ?? { from: link.end.bytes }, legacyTurns, lastHeld);
    turns.push({ text: readingsOf(prompt)[0] ?? prompt, time, items, rank });
  }
  return turns;
}

export async function wholeHistory(holding: Holding, store: Store, { codexHome }: Places): Promise<ToldTurn[]> {
  const turns: Ranked[] = [];
  for await (const turn of legacyTurnsIn(holding, store)) {
    if ("host" in turn) {
      turns.push({ ...turn.host, rank: turns.length });
      continue;
    }
    const { id, prompt: text, time } = turn.bridge;
    turns.push({ text, time, items: itemsIn(await store.read((sql) => updatesOf(sql, id))), rank: turns.length });
  }
  for (const link of [...holding.chain, ...holding.stitches, ...(await stitchInForce(holding, codexHome))]) {
    turns.push(...(await laterTurnsIn(link, holding.legacyTurns)));
  }
  return sortBy(turns, ["rank"]).map(({ text, time, items }) => ({ text, time, items }));
}
