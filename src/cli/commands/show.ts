// `show`: prints a whole conversation as Markdown.
import { wholeHistory } from "../../conversations/whole-history.ts";
import { lossesOf } from "../../migration/describe.ts";
import { findShown } from "../../operations/id-meant.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { userWordsIn } from "../../rollouts/editor-context.ts";
import type { TurnItem } from "../../shared/conversation.ts";
import { fenced, plain } from "../../shared/markdown.ts";
import { count, localTime, withoutControls } from "../../shared/wording.ts";
import type { ToldTurn } from "../../sources/app.ts";
import { isOwnRollout } from "../../sources/hosts.ts";
import { attachmentsOf, typedText } from "../../sources/prompts.ts";
import { statusWordsOf } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";

/** Each message is a block quote, so that a heading or an open code fence in it cannot imitate or swallow the next. */
function quoted(text: string): string {
  return text
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => `> ${line}`.trimEnd())
    .join("\n");
}

function blocksOf(item: TurnItem): string[] {
  switch (item.kind) {
    case "message":
      return [quoted(item.text)];
    case "error":
      return [`Error: ${plain(item.text)}`];
    case "tool": {
      const heading = `Tool call${item.status === "failed" ? " (failed)" : ""}:`;
      return [heading, fenced([item.title, item.patch, item.output.trimEnd()].filter(Boolean).join("\n\n"))];
    }
    case "reasoning":
      return [];
  }
}

function answerBlocks(items: TurnItem[]): string[] {
  const blocks = items.flatMap(blocksOf);
  return blocks.length > 0 ? ["## Codex", ...blocks] : [];
}

function turnBlocks({ text, time, items }: ToldTurn, extractUserWords: (prompt: string) => string): string[] {
  const heading = time === null ? "## You" : `## You, ${localTime(new Date(time).toISOString())}`;
  const attached = attachmentsOf(text).map((path) => `Attached: ${plain(path)}`);
  return [heading, quoted(extractUserWords(text)), ...attached, ...answerBlocks(items)];
}

function headBlocks(conversation: Conversation, turns: number): string[] {
  const { title, conversationId, cwd } = conversation;
  const facts = [
    `Id: ${conversationId}`,
    `Workspace: ${plain(cwd)}`,
    `Status: ${statusWordsOf(conversation).label}, ${count(turns, "turn")}`,
  ];
  const losses = lossesOf(conversation).map(({ message }) => `Left out of the model's context: ${plain(message)}`);
  return [`# ${plain(title)}`, [...facts, ...losses].map((fact) => `- ${fact}`).join("\n")];
}

export async function show(context: Context, typedId: string): Promise<ExitCode> {
  const { catalog, store, terminal, json } = context;
  const { id, reach } = await findShown(context, typedId);
  // The level "text" is the lowest at which the index notices that an old message was edited.
  await catalog.refresh("text", { focus: { conversationId: id }, reach });
  const inspection = await catalog.inspect(id);
  const { conversation, host } = inspection;
  const turns = await wholeHistory(inspection, store);
  // A rollout's prompt may begin with context that an editor has added, which is cut off. A host has stored only what
  // its user typed, so nothing is cut there, even if it looks like such context.
  const extractUserWords = isOwnRollout(conversation) ? userWordsIn : typedText;
  if (json) {
    terminal.json({
      conversation,
      turns: turns.map(({ text, time, items }) => ({ text: extractUserWords(text), time, items })),
    });
    return Exit.done;
  }
  const blocks = [
    ...headBlocks(conversation, turns.length),
    ...answerBlocks(host.opening),
    ...turns.flatMap((turn) => turnBlocks(turn, extractUserWords)),
  ];
  terminal.raw(withoutControls(blocks.join("\n\n")));
  return Exit.done;
}
