// Reads every turn of a conversation: the legacy ones, and those made since, in whatever program.
import { pick, uniq } from "es-toolkit";
import type { ChainLink, LiveTurn } from "../migration/chain.ts";
import { buildTimeline, identifyLegacyTurns } from "../migration/timeline.ts";
import { withoutEditorContext } from "../rollouts/editor-context.ts";
import { type ByteRange, readTurns } from "../rollouts/transcript.ts";
import type { HostTurn } from "../shared/conversation.ts";
import type { AddedChatTurn } from "../sources/app.ts";
import { listPromptReadings, promptImprint } from "../sources/prompts.ts";
import type { Store } from "../store/store.ts";
import { readBridgeTurns, readTurnUpdates } from "../store/turns.ts";
import type { TextAndSessions } from "./inspection.ts";
import { readLegacyTurns } from "./legacy-turns.ts";
import { toTurnItemsFromUpdates } from "./turn-items.ts";

type PromptAndItems = Pick<HostTurn, "text" | "items">;

/** The text of each legacy turn, by its number. The bridge's turns are numbered after all of the host's. */
async function readLegacyTexts(holding: TextAndSessions, store: Store): Promise<Map<number, PromptAndItems>> {
  const texts = new Map<number, PromptAndItems>();
  let nextBridgeTurn = holding.host.turns.length;
  for await (const turn of readLegacyTurns(holding, store)) {
    if ("host" in turn) {
      texts.set(turn.index, turn.host);
      continue;
    }
    const { id, prompt } = turn.bridge;
    texts.set(nextBridgeTurn++, {
      text: prompt,
      items: toTurnItemsFromUpdates(await store.read((sql) => readTurnUpdates(sql, id))),
    });
  }
  return texts;
}

/** Reads from a session's rollout the text of the given turns, which were made since a migration. */
async function readLaterTexts(link: ChainLink, turns: LiveTurn[]): Promise<[LiveTurn, PromptAndItems][]> {
  const ends = new Map(link.pieces.map(({ turn, until }) => [turn, until]));
  const ranges = turns.map(
    ({ index, start }): ByteRange => ({ from: start, until: ends.get(index) ?? link.end.bytes }),
  );
  const texts: [LiveTurn, PromptAndItems][] = [];
  for await (const { prompt, items } of readTurns(link.parts, link.header.format === "bare", ranges)) {
    const turn = turns[texts.length] as LiveTurn;
    const text = withoutEditorContext(listPromptReadings(prompt)[0] ?? prompt);
    texts.push([turn, { text, items }]);
  }
  return texts;
}

export async function readWholeHistory(holding: TextAndSessions, store: Store): Promise<AddedChatTurn[]> {
  const { host, onlyInApps } = holding;
  const bridgeTurns = await store.read((sql) => readBridgeTurns(sql, host.conversationId));
  const hostTurns = host.turns.map(({ text, time }) => ({ prompt: promptImprint(text), time }));
  const timeline = buildTimeline(holding, identifyLegacyTurns(hostTurns, bridgeTurns));
  const texts = new Map<number | LiveTurn, PromptAndItems>(await readLegacyTexts(holding, store));
  const later = timeline.filter((each) => "link" in each);
  for (const link of uniq(later.map((each) => each.link))) {
    const turns = later.filter((each) => each.link === link).map(({ turn }) => turn);
    for (const [turn, text] of await readLaterTexts(link, turns)) texts.set(turn, text);
  }
  const told = timeline.map((each): AddedChatTurn => {
    const { text = "", items = [] } = texts.get("link" in each ? each.turn : each.legacy) ?? {};
    return { text, items, ...pick(each, ["time", "mark", "origin", "isAnswered"]) };
  });
  for (const { text, items, time, mark, after } of onlyInApps.toReversed()) {
    told.splice(after, 0, { text, items, time, mark, origin: "", isAnswered: true });
  }
  return told;
}
