import { parseArgs } from "node:util";
import { camelCase, mapKeys } from "es-toolkit";
import { isCandidateNumber, normalizeTypedId } from "../../conversations/find-by-id.ts";
import { MIGRATION_FLAGS } from "../../migration/flags.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { migrateParamsSchema } from "../../protocol/schemas.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import { resolveTypedPath } from "../../shared/typed-path.ts";
import { typedText } from "../../sources/prompts.ts";

const COMMAND = /^\s*[/／](legacy|migrate|repair)(?:\s+(.*))?$/is;
/** `/recap` takes no arguments. With any word after it, the prompt is a request to the model. */
const RECAP_COMMAND = /^\s*[/／]recap\s*$/i;
/** A longer prompt is not searched for a command behind a host's preamble. */
const LONGEST_WRAPPED_CHARS = 2 ** 20;

const NATIVE_ID_START = /^[0-9a-f][0-9a-f-]*$/;
const MIGRATE_OPTIONS = Object.fromEntries(
  MIGRATION_FLAGS.map(({ typed, value }) => [typed, { type: value ? "string" : "boolean" } as const]),
);

/** A command and the words after it. `quoted` lists those of the words that stood in quotes. */
export type ChatCommand = { name: "legacy" | "migrate" | "recap" | "repair"; words: string[]; quoted: string[] };

/**
 * Splits a command's text into words. Quotes keep a path with spaces together, and a backslash escapes nothing, so that
 * a Windows path stays whole.
 */
function splitCommandWords(text: string): Omit<ChatCommand, "name"> {
  const typed = text.match(/(?:"[^"]*"|“[^”]*”|(?<!\w)'[^']*'|\S)+/g) ?? [];
  const words = typed.map((word) => word.replace(/"([^"]*)"|“([^”]*)”|(?<!\w)'([^']*)'/g, "$1$2$3"));
  return { words, quoted: words.filter((word, index) => word !== typed[index]) };
}

function restoreHyphens(words: string[]): string[] {
  // Chat boxes turn two hyphens into a dash.
  return words.map((word) => word.replace(/^[–—]-?/, "--"));
}

/**
 * Returns the words after `/migrate` that are neither an option nor an option's value. The word `reject` may stand
 * before or after the first id.
 */
export function parseCommandIds(words: string[]): { ids: string[]; isReject: boolean } {
  const { positionals } = parseArgs({ args: restoreHyphens(words), options: MIGRATE_OPTIONS, strict: false });
  const at = positionals.slice(0, 2).findIndex((word) => normalizeTypedId(word) === "reject");
  return { ids: at === -1 ? positionals : positionals.toSpliced(at, 1), isReject: at !== -1 };
}

/**
 * Whether the words after `/migrate` are a request to the model, as in "/migrate the users table". The command itself
 * takes at most a conversation and then a native session.
 */
function isProse(words: string[]): boolean {
  const [, second, ...more] = parseCommandIds(words).ids;
  const isSession = (word: string): boolean => NATIVE_ID_START.test(normalizeTypedId(word)) || isCandidateNumber(word);
  return more.length > 0 || (second !== undefined && !isSession(second));
}

/** Returns a prompt's text without the host's preamble. AionUi wraps a thread's first message, even a command. */
function extractTypedPrompt({ prompt }: Fields): string | undefined {
  const text = Array.isArray(prompt) ? prompt.map(fieldsOf).find((block) => block.type === "text")?.text : undefined;
  return typeof text === "string" && text.length <= LONGEST_WRAPPED_CHARS ? typedText(text) : undefined;
}

/** Returns the chat command that a prompt seems to be. `runChatCommand` may still find that it is none. */
export function parseChatCommand(params: Fields): ChatCommand | undefined {
  const typed = extractTypedPrompt(params) ?? "";
  if (RECAP_COMMAND.test(typed)) return { name: "recap", words: [], quoted: [] };
  const [, typedName, rest = ""] = COMMAND.exec(typed) ?? [];
  if (!typedName) return undefined;
  const command = { name: typedName.toLowerCase() as ChatCommand["name"], ...splitCommandWords(rest) };
  return command.name !== "legacy" && isProse(command.words) ? undefined : command;
}

/** Parses the options after `/migrate`. A relative path is taken from `folder`, which is the thread's. */
export function parseCommandOptions(words: string[], folder: string, home: string): MigrationOptions {
  const { values } = parseArgs({ args: restoreHyphens(words), allowPositionals: true, options: MIGRATE_OPTIONS });
  const typed = mapKeys(values, (_, name) => camelCase(name));
  const { cwd, ...options } = parseParams(migrateParamsSchema.omit({ conversationId: true }), typed);
  return cwd ? { ...options, cwd: resolveTypedPath(cwd, folder, home) } : options;
}
