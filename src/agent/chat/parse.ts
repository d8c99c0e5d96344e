import { parseArgs } from "node:util";
import { plainId } from "../../conversations/find-by-id.ts";
import type { MigrationOptions } from "../../migration/plan.ts";
import { migrateParamsSchema } from "../../protocol/schemas.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { typedText } from "../../sources/prompts.ts";

const COMMAND = /^\s*[/／](legacy|migrate)(?:\s+(.*))?$/is;
/** A longer prompt is not searched for a command behind a host's preamble. */
const LONGEST_WRAPPED_CHARS = 2 ** 20;

const NATIVE_ID_START = /^[0-9a-f][0-9a-f-]*$/;
const FLAG = { type: "boolean" } as const;
const MIGRATE_OPTIONS = {
  strategy: { type: "string" },
  cwd: { type: "string" },
  "accept-loss": FLAG,
  unarchive: FLAG,
  "drop-reasoning": FLAG,
  "dry-run": FLAG,
} as const;

export type ChatCommand = { name: "legacy" | "migrate"; words: string[] };

/** Quotes keep a path with spaces together. A backslash is itself, as in a Windows path. */
function wordsIn(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|“[^”]*”|(?<!\w)'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|“([^”]*)”|(?<!\w)'([^']*)'/g, "$1$2$3"));
}

function argumentsIn(words: string[]): string[] {
  // Chat boxes turn two hyphens into a dash.
  return words.map((word) => word.replace(/^[–—]-?/, "--"));
}

/** The words after `/migrate` that are neither an option nor its value. */
export function idsIn(words: string[]): string[] {
  return parseArgs({ args: argumentsIn(words), options: MIGRATE_OPTIONS, strict: false }).positionals;
}

/** `/migrate` takes a conversation and then a native session. More, or other, words are a request to the model. */
function isProse(words: string[]): boolean {
  const [, second, ...more] = idsIn(words);
  return more.length > 0 || (second !== undefined && !NATIVE_ID_START.test(plainId(second)));
}

/** The chat command that a prompt may be. AionUi wraps a thread's first message, command or not. */
export function commandIn({ prompt }: Fields): ChatCommand | undefined {
  const text = Array.isArray(prompt) ? prompt.map(fieldsOf).find((block) => block.type === "text")?.text : undefined;
  if (typeof text !== "string" || text.length > LONGEST_WRAPPED_CHARS) return undefined;
  const [, typedName, rest = ""] = COMMAND.exec(typedText(text)) ?? [];
  if (!typedName) return undefined;
  const command = { name: typedName.toLowerCase() as ChatCommand["name"], words: wordsIn(rest) };
  return command.name === "migrate" && isProse(command.words) ? undefined : command;
}

export function optionsIn(words: string[]): MigrationOptions {
  const { values } = parseArgs({ args: argumentsIn(words), allowPositionals: true, options: MIGRATE_OPTIONS });
  const { "accept-loss": acceptLoss, "drop-reasoning": dropReasoning, "dry-run": dryRun, ...rest } = values;
  return parseParams(migrateParamsSchema.omit({ conversationId: true }), {
    ...rest,
    acceptLoss,
    dropReasoning,
    dryRun,
  });
}
