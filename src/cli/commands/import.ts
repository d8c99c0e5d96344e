// `import`: starts to follow a host's folder or a file of conversations, or with `--forget` stops.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { forgetImportedPaths, importPath } from "../../operations/import-path.ts";
import { lookAtAllConversations } from "../../operations/look-at-catalog.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Problem } from "../../shared/conversation.ts";
import { formatCount } from "../../shared/format-text.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { printStatusTotals } from "./status.ts";

/** Resolves links, so that a file has one spelling and is never followed twice. */
function resolveImportedPath(typed: string): string {
  return existsSync(typed) ? realpathSync(typed) : resolve(typed);
}

export async function runImportSubcommand(context: CommandContext, typedPaths: string[]): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const idsByPath = new Map<string, Set<string>>();
  const problems: Problem[] = [];
  for (const path of typedPaths.map(resolveImportedPath)) {
    const imported = await importPath(context, path).catch((error: unknown) => ({
      conversationIds: [],
      problems: [{ path, message: messageOf(error) }],
    }));
    idsByPath.set(path, new Set(imported.conversationIds));
    problems.push(...imported.problems);
  }
  for (const { path, message } of problems) terminal.note(`Error: ${path}: ${message}`);
  const status = await lookAtAllConversations(catalog, HOSTS_ONLY);
  const conversationsWithIds = (idSets: Set<string>[]): Conversation[] =>
    status.conversations.filter(({ conversationId }) => idSets.some((each) => each.has(conversationId)));
  const conversations = conversationsWithIds([...idsByPath.values()]);
  const exitCode = problems.length > 0 ? Exit.failed : Exit.done;
  if (json) {
    terminal.json({ rev: status.rev, conversations, problems });
    return exitCode;
  }
  for (const [path, ids] of idsByPath) {
    terminal.line(`Imported ${formatCount(conversationsWithIds([ids]).length, "conversation")} from ${path}`);
  }
  if (conversations.length > 0) {
    printStatusTotals(terminal, conversations);
    terminal.line("Next: codex-bridge status");
  }
  return exitCode;
}

export async function runImportForget(context: CommandContext, typedPaths: string[]): Promise<ExitCode> {
  const { terminal, json } = context;
  const paths = typedPaths.map(resolveImportedPath);
  await forgetImportedPaths(context, paths);
  if (json) terminal.json({ forgotten: paths });
  else terminal.line(`Forgot ${paths.join(", ")}. Conversations that you used in the bridge are kept.`);
  return Exit.done;
}
