// `show`: prints a whole conversation as Markdown.
import { readWholeHistory } from "../../conversations/whole-history.ts";
import { lossesOf } from "../../migration/describe-migration.ts";
import { findConversationToShow } from "../../operations/find-by-typed-name.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { extractUserWords } from "../../rollouts/editor-context.ts";
import type { TurnItem } from "../../shared/conversation.ts";
import { formatCount, formatLocalTime, withoutControls } from "../../shared/format-text.ts";
import { escapeMarkdown, wrapInCodeFence } from "../../shared/markdown.ts";
import type { AddedChatTurn } from "../../sources/app.ts";
import { isOwnRollout } from "../../sources/hosts.ts";
import { listAttachedPaths, typedText } from "../../sources/prompts.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { chooseStatusLabel } from "../conversation-labels.ts";

/** Each message is a block quote, so that a heading or an open code fence in it cannot imitate or swallow the next. */
function toBlockQuote(text: string): string {
  return text
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => `> ${line}`.trimEnd())
    .join("\n");
}

function formatItemAsMarkdown(item: TurnItem): string[] {
  switch (item.kind) {
    case "message":
      return [toBlockQuote(item.text)];
    case "error":
      return [`Error: ${escapeMarkdown(item.text)}`];
    case "tool": {
      const heading = `Tool call${item.status === "failed" ? " (failed)" : ""}:`;
      return [heading, wrapInCodeFence([item.title, item.patch, item.output.trimEnd()].filter(Boolean).join("\n\n"))];
    }
    case "reasoning":
      return [];
  }
}

function formatAnswerAsMarkdown(items: TurnItem[]): string[] {
  const blocks = items.flatMap(formatItemAsMarkdown);
  return blocks.length > 0 ? ["## Codex", ...blocks] : [];
}

function formatTurnAsMarkdown(
  { text, time, items }: AddedChatTurn,
  extractUserWords: (prompt: string) => string,
): string[] {
  const heading = time === null ? "## You" : `## You, ${formatLocalTime(new Date(time).toISOString())}`;
  const attached = listAttachedPaths(text).map((path) => `Attached: ${escapeMarkdown(path)}`);
  return [heading, toBlockQuote(extractUserWords(text)), ...attached, ...formatAnswerAsMarkdown(items)];
}

function formatFactsAsMarkdown(conversation: Conversation, turns: number): string[] {
  const { title, conversationId, cwd } = conversation;
  const facts = [
    `Id: ${conversationId}`,
    `Workspace: ${escapeMarkdown(cwd)}`,
    `Status: ${chooseStatusLabel(conversation).label}, ${formatCount(turns, "turn")}`,
  ];
  const losses = lossesOf(conversation).map(
    ({ message }) => `Left out of the model's context: ${escapeMarkdown(message)}`,
  );
  return [`# ${escapeMarkdown(title)}`, [...facts, ...losses].map((fact) => `- ${fact}`).join("\n")];
}

export async function runShowSubcommand(context: CommandContext, typedId: string): Promise<ExitCode> {
  const { catalog, store, terminal, json } = context;
  const { id, reach } = await findConversationToShow(context, typedId);
  // The level "text" is the lowest at which the index notices that an old message was edited.
  await catalog.refresh("text", { focus: { conversationId: id }, reach });
  const inspection = await catalog.inspect(id);
  const { conversation, host } = inspection;
  const turns = await readWholeHistory(inspection, store);
  // A rollout's prompt may begin with context that an editor has added, which is cut off. A host has stored only what
  // its user typed, so nothing is cut there, even if it looks like such context.
  const toUserWords = isOwnRollout(conversation) ? extractUserWords : typedText;
  if (json) {
    terminal.json({
      conversation,
      turns: turns.map(({ text, time, items }) => ({ text: toUserWords(text), time, items })),
    });
    return Exit.done;
  }
  const blocks = [
    ...formatFactsAsMarkdown(conversation, turns.length),
    ...formatAnswerAsMarkdown(host.opening),
    ...turns.flatMap((turn) => formatTurnAsMarkdown(turn, toUserWords)),
  ];
  terminal.raw(withoutControls(blocks.join("\n\n")));
  return Exit.done;
}
