// The lines of a quoted turn. A client is shown the turn as it was, and the model is given only the quotation.
import type { Fields } from "../../rpc/message.ts";
import { type Exchange, quoteExchange } from "../../shared/quotation.ts";
import type { LayoutStep } from "../layout.ts";
import { textMessage } from "./marks.ts";

export function quotedItem(exchange: Exchange): Fields {
  return textMessage("user", quoteExchange(exchange));
}

/** A line with no time would be taken for damage, so a turn that has no time of its own gets `lastTimestamp`. */
export function quotedLines({ opens }: LayoutStep, exchange: Exchange, lastTimestamp: string): Buffer[] {
  const timestamp = opens?.time ? new Date(opens.time).toISOString() : lastTimestamp;
  const lineOf = (type: string, payload: Fields): Buffer => Buffer.from(JSON.stringify({ timestamp, type, payload }));
  const eventOf = (type: string, text: string): Buffer => lineOf("event_msg", { type, message: text.toWellFormed() });
  const quotation = lineOf("response_item", quotedItem(exchange));
  if (!opens) return [quotation];
  return [
    eventOf("user_message", exchange.prompt),
    quotation,
    ...exchange.answers.map((answer) => eventOf("agent_message", answer)),
  ];
}
