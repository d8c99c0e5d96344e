// A conversation's legacy turns as a person should see them: the host's account, completed from the rollouts.

import type { ChainLink } from "../migration/chain.ts";
import { orderAsSaid } from "../migration/said-order.ts";
import { SEARCH } from "../resolver/weights.ts";
import { readTurns, type Transcript } from "../rollouts/transcript.ts";
import { answerTextsOf, type HostConversation, type HostTurn, type TurnItem } from "../shared/conversation.ts";
import { joinAnswersWithoutSpace } from "../shared/kept-and-live.ts";
import { isRedactionOf } from "../shared/redaction.ts";
import { tidyHostTurn } from "../sources/hosts.ts";
import type { Store } from "../store/store.ts";
import { type BridgeTurn, readBridgeTurns } from "../store/turns.ts";

/** A turn that the host stored, with its `index` among the host's turns, or a turn that was made through the bridge. */
type HostOrBridgeTurn = { host: HostTurn; index: number } | { bridge: BridgeTurn };

type RolloutTurnReader = AsyncGenerator<Transcript, void>;

function removeWhitespace(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Where the user has blanked part of an answer in the host, the blanked version replaces the rollout's. */
function withRedactions(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  const answers = answerTextsOf(stored);
  return native.map((item) => {
    const redacted = item.kind === "message" && answers.find((answer) => isRedactionOf(item.text, answer));
    return redacted ? { ...item, text: redacted } : item;
  });
}

/** The rollout's items, with each tool call that the host has stored too shown as the host showed it. */
function withStoredCalls(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  const storedCalls = new Map(
    stored.flatMap((item) => (item.kind === "tool" && item.callId ? [[item.callId, item] as const] : [])),
  );
  return native.map((item) => {
    if (item.kind !== "tool" || !item.callId) return item;
    const storedCall = storedCalls.get(item.callId);
    if (!storedCall) return item;
    return {
      ...storedCall,
      // The rollout has the patch itself, and so knows best which files an edit changes.
      title: item.tool === "edit" ? item.title : storedCall.title,
      output: storedCall.output || item.output,
      patch: item.patch ?? storedCall.patch,
    };
  });
}

function isSameTurnItem(one: TurnItem, other: TurnItem): boolean {
  if (one.kind === "tool" && other.kind === "tool") return one.callId !== null && one.callId === other.callId;
  return (
    one.kind === "message" && other.kind === "message" && removeWhitespace(one.text) === removeWhitespace(other.text)
  );
}

/**
 * Merges the host's items of a turn with the rollout's. The rollout's are the fuller, so only what it lacks is taken
 * from the host. If the rollout has no answer at all, the host's items stand.
 */
function mergeTurnItems(stored: TurnItem[], native: TurnItem[]): TurnItem[] {
  const hasNativeAnswer = native.some((item) => item.kind === "message");
  if (!hasNativeAnswer) {
    const reasoning = native.filter((item) => item.kind === "reasoning");
    const rest = stored.length > 0 ? stored : native.filter((item) => item.kind === "tool");
    return [...reasoning, ...rest];
  }
  const nativeAnswer = joinAnswersWithoutSpace({ items: native });
  const nativeCalls = new Set(native.map((item) => item.kind === "tool" && (item.callId ?? item.tool)));
  const isOnlyStored = (item: TurnItem): boolean => {
    if (item.kind !== "tool") return !nativeAnswer.includes(removeWhitespace(item.text));
    return !nativeCalls.has(item.callId ?? "") && !nativeCalls.has(item.tool);
  };
  return [...stored.filter(isOnlyStored), ...withStoredCalls(stored, native)];
}

function withoutItemsAmong(items: TurnItem[], others: TurnItem[]): TurnItem[] {
  return items.filter((item) => !others.some((other) => isSameTurnItem(item, other)));
}

/**
 * Opens one reader for each link, and maps the number of each turn that a link holds to that reader. A reader gives its
 * turns in order, so it must be asked once for each.
 */
function openRolloutReaders(chain: ChainLink[]): Map<number, RolloutTurnReader> {
  const pairs = chain.flatMap(({ parts, header, held }) => {
    const reader = readTurns(parts, header.format === "bare", held);
    return held.map(({ turn }) => [turn, reader] as const);
  });
  return new Map(pairs);
}

/** Yields a conversation's legacy turns in the order in which they were said. */
export async function* readLegacyTurns(
  { host, chain }: { host: HostConversation; chain: ChainLink[] },
  store: Store,
): AsyncGenerator<HostOrBridgeTurn> {
  const bridgeTurns = await store.read((sql) => readBridgeTurns(sql, host.conversationId));
  const readers = openRolloutReaders(chain);
  // Some hosts store an answer a turn or two late. This has what the rollout gave the last few turns and the host did
  // not, so that such an answer is not shown again under the later turn.
  let shownEarly: TurnItem[][] = [];
  try {
    for (const { turn: index } of orderAsSaid(host.turns.length, bridgeTurns)) {
      const stored = host.turns[index];
      const bridge = bridgeTurns[index - host.turns.length];
      if (bridge) yield { bridge };
      if (!stored) continue;
      // If the rollout has just been deleted, the host's text is shown alone.
      const read = await readers
        .get(index)
        ?.next()
        .catch(() => undefined);
      const native = read?.value && withRedactions(stored.items, read.value.items);
      const items = native ? mergeTurnItems(withoutItemsAmong(stored.items, shownEarly.flat()), native) : stored.items;
      shownEarly = [...shownEarly, withoutItemsAmong(native ?? [], stored.items)].slice(-SEARCH.lateTurns);
      yield { host: tidyHostTurn(host, { ...stored, items }), index };
    }
  } finally {
    for (const reader of new Set(readers.values())) await reader.return();
  }
}
