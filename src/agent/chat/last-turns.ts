import type { Inspection } from "../../conversations/inspection.ts";
import { readLegacyHistory } from "../../legacy-adapter/history-updates.ts";
import { escapeMarkdown } from "../../shared/markdown.ts";
import { typedText } from "../../sources/prompts.ts";
import type { Store } from "../../store/store.ts";

const TURNS = 3;
const LINE_CHARS = 160;

/** Describes the last few turns in brief, because clients that cannot list sessions do not show a replay either. */
export async function describeLastTurns(inspection: Inspection, store: Store): Promise<string> {
  const { host, chain } = inspection;
  const firstShown = host.turns.length - TURNS;
  const lastLinks = chain.map((link) => ({ ...link, held: link.held.filter(({ turn }) => turn >= firstShown) }));
  const turns: { asked: string; answered: string }[] = [];
  let isNewMessage = true;
  for await (const update of readLegacyHistory({ ...inspection, chain: lastLinks }, store)) {
    const isMessage = update.sessionUpdate === "user_message_chunk" || update.sessionUpdate === "agent_message_chunk";
    if (!isMessage) {
      isNewMessage = true;
      continue;
    }
    // An attachment is passed over, and does not end the message that it is in.
    if (update.content.type !== "text") continue;
    const { text } = update.content;
    const turn = turns.at(-1);
    const isPrompt = update.sessionUpdate === "user_message_chunk";
    if (isPrompt) turns.push({ asked: typedText(text), answered: "" });
    else if (turn) turn.answered = isNewMessage || update.messageId ? text : turn.answered + text;
    isNewMessage = isPrompt;
  }
  const lines = turns
    .slice(-TURNS)
    .flatMap(({ asked, answered }) => [
      `- You: ${escapeMarkdown(asked, LINE_CHARS)}`,
      answered && `- Codex: ${escapeMarkdown(answered, LINE_CHARS)}`,
    ]);
  if (lines.length === 0) return "";
  return `Where it left off:\n\n${lines.filter(Boolean).join("\n")}`;
}
