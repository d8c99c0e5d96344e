import { parseArgs } from "node:util";
import { parseParams } from "../../catalog/operations.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import { typedText } from "../../model/text-sketch.ts";
import { migrateParamsSchema } from "../../protocol/schemas.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";

const COMMAND = /^\s*[/／](legacy|migrate)(?:\s+(.*))?$/is;
/** A longer prompt is not searched for a command behind a host's preamble. */
const LONGEST_WRAPPED_CHARS = 2 ** 20;

export type ChatCommand = { name: "legacy" | "migrate"; words: string[] };

/** Quotes keep a path with spaces together. A backslash is itself, as in a Windows path. */
function wordsIn(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|“[^”]*”|(?<!\w)'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|“([^”]*)”|(?<!\w)'([^']*)'/g, "$1$2$3"));
}

/** The chat command that a prompt is, if it is one. AionUi wraps a thread's first message, command or not. */
export function commandIn({ prompt }: Fields): ChatCommand | undefined {
  const text = Array.isArray(prompt) ? prompt.map(fieldsOf).find((block) => block.type === "text")?.text : undefined;
  if (typeof text !== "string" || text.length > LONGEST_WRAPPED_CHARS) return undefined;
  const [, name, rest = ""] = COMMAND.exec(typedText(text)) ?? [];
  return name ? { name: name.toLowerCase() as ChatCommand["name"], words: wordsIn(rest) } : undefined;
}

export function parseMigrate(words: string[]): { ids: string[]; options: MigrationOptions } {
  const flag = { type: "boolean" } as const;
  const { values, positionals } = parseArgs({
    // Chat boxes turn two hyphens into a dash.
    args: words.map((word) => word.replace(/^[–—]-?/, "--")),
    allowPositionals: true,
    options: {
      strategy: { type: "string" },
      cwd: { type: "string" },
      "accept-loss": flag,
      unarchive: flag,
      "drop-reasoning": flag,
      "dry-run": flag,
    },
  });
  const { "accept-loss": acceptLoss, "drop-reasoning": dropReasoning, "dry-run": dryRun, ...rest } = values;
  const options = parseParams(migrateParamsSchema.omit({ conversationId: true }), {
    ...rest,
    acceptLoss,
    dropReasoning,
    dryRun,
  });
  return { ids: positionals, options };
}
