// A conversation's legacy turns as a person should see them: the host's account, completed from the rollouts.

import type { ChainLink } from "../migration/chain.ts";
import { saidOrder } from "../migration/said-order.ts";
import { SEARCH } from "../resolver/weights.ts";
import { readTurns, type Transcript } from "../rollouts/transcript.ts";
import { answersIn, type HostConversation, type HostTurn, type TurnItem } from "../shared/conversation.ts";
import { answerOf } from "../shared/conversation-copies.ts";
import { isRedactionOf } from "../shared/redaction.ts";
import { tidied } from "../sources/hosts.ts";
import type { Store } from "../store/store.ts";
import { type BridgeTurn, turnsOf } from "../store/turns.ts";

/** `index` is its place among the host's turns. */
export type LegacyTurn = { host: HostTurn; index: number } | { bridge: BridgeTurn };

type NativeTurns = AsyncGenerator<Transcript, void>;

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}

/** What the user has blanked in the host is not shown again from the rollout. */
function withRedactions(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  const answers = answersIn(stored);
  return native.map((item) => {
    const redacted = item.kind === "message" && answers.find((answer) => isRedactionOf(item.text, answer));
    return redacted ? { ...item, text: redacted } : item;
  });
}

/** The rollout's account of a turn is the fuller one. What only the host has is added to it. */
function combine(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  if (!native.some((item) => item.kind === "message")) {
    return [
      ...native.filter((item) => item.kind === "reasoning"),
      ...(stored.length > 0 ? stored : native.filter((item) => item.kind === "tool")),
    ];
  }
  const said = answerOf({ items: native });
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
    if (!twin || item.kind !== "tool") return item;
    // A rollout has a patch itself, and so knows best which files it changes.
    return {
      ...twin,
      title: item.tool === "edit" ? item.title : twin.title,
      output: twin.output || item.output,
      patch: item.patch ?? twin.patch,
    };
  });
  return [...stored.filter(isOnlyStored), ...named];
}

/** What a host stored a turn or two late has been shown where it belongs. */
function withoutLate(stored: TurnItem[], earlier: TurnItem[]): TurnItem[] {
  const isSame = (one: TurnItem, other: TurnItem): boolean =>
    one.kind === "tool" && other.kind === "tool"
      ? one.callId !== null && one.callId === other.callId
      : one.kind === "message" && other.kind === "message" && squeezed(one.text) === squeezed(other.text);
  return stored.filter((item) => !earlier.some((other) => isSame(item, other)));
}

/** For each of the host's turns that a link holds, the reader whose next turn it is. */
function readersByTurn(chain: ChainLink[]): Map<number, NativeTurns> {
  const pairs = chain.flatMap(({ parts, header, held }) => {
    const reader = readTurns(parts, header.format === "bare", held);
    return held.map(({ turn }) => [turn, reader] as const);
  });
  return new Map(pairs);
}

/** In the order in which they were said. */
export async function* legacyTurnsIn(
  { host, chain }: { host: HostConversation; chain: ChainLink[] },
  store: Store,
): AsyncGenerator<LegacyTurn> {
  const bridgeTurns = await store.read((sql) => turnsOf(sql, host.conversationId));
  const readers = readersByTurn(chain);
  let recent: TurnItem[][] = [];
  try {
    for (const { turn: index } of saidOrder(host.turns.length, bridgeTurns)) {
      const [stored, bridge] = [host.turns[index], bridgeTurns[index - host.turns.length]];
      if (bridge) yield { bridge };
      if (!stored) continue;
      // The host's text alone is still the history if the rollout has just gone.
      const read = await readers
        .get(index)
        ?.next()
        .catch(() => undefined);
      const native = read?.value && withRedactions(stored.items, read.value.items);
      const items = native ? combine(withoutLate(stored.items, recent.flat()), native) : stored.items;
      recent = [...recent, withoutLate(native ?? [], stored.items)].slice(-SEARCH.lateTurns);
      yield { host: tidied(host, { ...stored, items }), index };
    }
  } finally {
    for (const reader of new Set(readers.values())) await reader.return();
  }
}
