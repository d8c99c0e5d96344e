// The stored prompts and answers of a conversation's legacy turns. For a turn whose session is gone, they are all that
// is left.
import type { Quotable } from "../migration/quoted-turns.ts";
import { quotedItem } from "../migration/stitch/quoted-lines.ts";
import { sizeOf } from "../rollouts/size.ts";
import { answersIn } from "../shared/conversation.ts";
import type { Exchange } from "../shared/quotation.ts";
import { markOf } from "../shared/shown-turns.ts";
import { tidied } from "../sources/hosts.ts";
import { promptImprint, typedText } from "../sources/prompts.ts";
import type { Statements } from "../store/sqlite.ts";
import { turnsOf, updatesOf } from "../store/turns.ts";
import type { Holding } from "./inspection.ts";
import { itemsIn } from "./turn-items.ts";

type Texts = Pick<Holding, "host" | "onlyInApps">;

/**
 * The exchanges in the order of the turns' numbers: the host's, then the bridge's. The turns that only an added chat
 * still shows come last.
 */
export function readExchanges(sql: Statements, { host, onlyInApps }: Texts): (Exchange & { time: number | null })[] {
  const bridgeTurns = turnsOf(sql, host.conversationId).map(({ id, prompt, time }) => ({
    text: prompt,
    time,
    items: itemsIn(updatesOf(sql, id)),
  }));
  const turns = [...host.turns.map((turn) => tidied(host, turn)), ...bridgeTurns, ...onlyInApps];
  return turns.map(({ text, time, items }) => ({ prompt: typedText(text), answers: answersIn(items), time }));
}

/** For each stored exchange, what the planner needs to know in order to quote it for `--recap`. */
export function readQuotables(sql: Statements, texts: Texts): Quotable[] {
  return readExchanges(sql, texts).map((exchange) => {
    const prompt = promptImprint(exchange.prompt);
    return { prompt, mark: markOf(prompt), time: exchange.time, size: sizeOf(quotedItem(exchange)) };
  });
}
