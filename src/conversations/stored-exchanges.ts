// The stored prompts and answers of a conversation's legacy turns. For a turn whose session is gone, they are all that
// is left.
import type { QuotableTurn } from "../migration/quoted-turns.ts";
import { quotedItem } from "../migration/stitch/quoted-lines.ts";
import { measureItem } from "../rollouts/size.ts";
import { answerTextsOf } from "../shared/conversation.ts";
import type { Exchange } from "../shared/quotation.ts";
import { markOfImprint } from "../shared/shown-turns.ts";
import { tidyHostTurn } from "../sources/hosts.ts";
import { promptImprint, typedText } from "../sources/prompts.ts";
import type { Statements } from "../store/sqlite.ts";
import { readBridgeTurns, readTurnUpdates } from "../store/turns.ts";
import type { TextAndSessions } from "./inspection.ts";
import { toTurnItemsFromUpdates } from "./turn-items.ts";

type StoredTexts = Pick<TextAndSessions, "host" | "onlyInApps">;

/**
 * The exchanges in the order of the turns' numbers: the host's, then the bridge's. The turns that only an added chat
 * still shows come last.
 */
export function readStoredExchanges(
  sql: Statements,
  { host, onlyInApps }: StoredTexts,
): (Exchange & { time: number | null })[] {
  const bridgeTurns = readBridgeTurns(sql, host.conversationId).map(({ id, prompt, time }) => ({
    text: prompt,
    time,
    items: toTurnItemsFromUpdates(readTurnUpdates(sql, id)),
  }));
  const turns = [...host.turns.map((turn) => tidyHostTurn(host, turn)), ...bridgeTurns, ...onlyInApps];
  return turns.map(({ text, time, items }) => ({ prompt: typedText(text), answers: answerTextsOf(items), time }));
}

/** For each stored exchange, what the planner needs to know in order to quote it for `--recap`. */
export function readQuotables(sql: Statements, texts: StoredTexts): QuotableTurn[] {
  return readStoredExchanges(sql, texts).map((exchange) => {
    const prompt = promptImprint(exchange.prompt);
    return { prompt, mark: markOfImprint(prompt), time: exchange.time, size: measureItem(quotedItem(exchange)) };
  });
}
