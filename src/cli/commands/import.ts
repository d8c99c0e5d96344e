// `import`: starts to follow a host's folder or a file of conversations, or with `--forget` stops.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { HOSTS_ONLY } from "../../operations/catalog.ts";
import { followPath, forgetPaths } from "../../operations/follow-path.ts";
import { lookAtAll } from "../../operations/looks.ts";
import type { Conversation } from "../../protocol/schemas.ts";
import { messageOf } from "../../rpc/errors.ts";
import type { Problem } from "../../shared/conversation.ts";
import { count } from "../../shared/wording.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printTotals } from "./status.ts";

/** Resolves links, so that a file has one spelling and is never followed twice. */
function sourcePath(typed: string): string {
  return existsSync(typed) ? realpathSync(typed) : resolve(typed);
}

export async function importPaths(context: Context, typedPaths: string[]): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const idsByPath = new Map<string, Set<string>>();
  const problems: Problem[] = [];
  for (const path of typedPaths.map(sourcePath)) {
    const imported = await followPath(context, path).catch((error: unknown) => ({
      conversationIds: [],
      problems: [{ path, message: messageOf(error) }],
    }));
    idsByPath.set(path, new Set(imported.conversationIds));
    problems.push(...imported.problems);
  }
  for (const { path, message } of problems) terminal.note(`Error: ${path}: ${message}`);
  const status = await lookAtAll(catalog, HOSTS_ONLY);
  const conversationsWithIds = (idSets: Set<string>[]): Conversation[] =>
    status.conversations.filter(({ conversationId }) => idSets.some((each) => each.has(conversationId)));
  const conversations = conversationsWithIds([...idsByPath.values()]);
  const exitCode = problems.length > 0 ? Exit.failed : Exit.done;
  if (json) {
    terminal.json({ rev: status.rev, conversations, problems });
    return exitCode;
  }
  for (const [path, ids] of idsByPath) {
    terminal.line(`Imported ${count(conversationsWithIds([ids]).length, "conversation")} from ${path}`);
  }
  if (conversations.length > 0) {
    printTotals(terminal, conversations);
    terminal.line("Next: codex-bridge status");
  }
  return exitCode;
}

export async function forget(context: Context, typedPaths: string[]): Promise<ExitCode> {
  const { terminal, json } = context;
  const paths = typedPaths.map(sourcePath);
  await forgetPaths(context, paths);
  if (json) terminal.json({ forgotten: paths });
  else terminal.line(`Forgot ${paths.join(", ")}. Conversations that you used in the bridge are kept.`);
  return Exit.done;
}
