import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../rpc/errors.ts";
import type { Problem } from "../../shared/conversation.ts";
import { count } from "../../shared/wording.ts";
import { kindOfSource, originsOf } from "../../sources/origins.ts";
import { forgetSource, rememberedSources, rememberSource } from "../../store/conversations.ts";
import { ensureStateFolder } from "../../store/state-folder.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printTotals } from "./status.ts";

/** One spelling for each file, because a file's path is part of its conversations' ids. */
function sourcePath(typed: string): string {
  return existsSync(typed) ? realpathSync(typed) : resolve(typed);
}

async function importOne({ store, places }: Context, path: string): Promise<{ ids: string[]; problems: Problem[] }> {
  if (!existsSync(path)) throw new Error("It does not exist.");
  const source = { path, kind: kindOfSource(path) };
  ensureStateFolder(places.stateFolder);
  const contents = await Promise.all(originsOf([source], [], places.stateFolder).map((origin) => origin.read()));
  const ids = contents.flatMap(({ found }) => found.map(({ conversation }) => conversation.conversationId));
  const problems = contents.flatMap((each) => each.problems.map(({ path, message }) => ({ path, message })));
  if (ids.length === 0 && source.kind === "aionui-folder" && problems.length === 0) {
    throw new Error("The folder holds no AionUi store with a legacy Codex conversation.");
  }
  if (ids.length > 0 || problems.length === 0) await store.decide((sql) => rememberSource(sql, source));
  return { ids, problems };
}

export async function importPaths(context: Context, typedPaths: string[]): Promise<ExitCode> {
  const { terminal, catalog, json } = context;
  const ids = new Set<string>();
  const problems: Problem[] = [];
  for (const path of typedPaths.map(sourcePath)) {
    const result = await importOne(context, path).catch((error: unknown) => ({
      ids: [],
      problems: [{ path, message: messageOf(error) }],
    }));
    for (const id of result.ids) ids.add(id);
    problems.push(...result.problems);
    if (!json) terminal.line(`Imported ${count(result.ids.length, "conversation")} from ${path}`);
  }
  for (const { path, message } of problems) terminal.note(`Error: ${path}: ${message}`);
  const status = await catalog.status();
  const conversations = status.conversations.filter(({ conversationId }) => ids.has(conversationId));
  if (json) terminal.json({ rev: status.rev, conversations, problems });
  else if (conversations.length > 0) {
    printTotals(terminal, conversations);
    terminal.line("Next: codex-bridge status");
  }
  return problems.length > 0 ? Exit.failed : Exit.done;
}

export async function forgetPaths({ store, terminal, json }: Context, typedPaths: string[]): Promise<ExitCode> {
  const paths = typedPaths.map(sourcePath);
  const known = (await store.read(rememberedSources)).map(({ path }) => path);
  const unknown = paths.find((path) => !known.includes(path));
  if (unknown) throw new Error(`${unknown} was never imported. The imported paths are: ${known.join(", ") || "none"}`);
  await store.decide((sql) => {
    for (const path of paths) forgetSource(sql, path);
  });
  if (json) terminal.json({ forgotten: paths });
  else terminal.line(`No longer following ${paths.join(", ")}. Conversations that you used in the bridge are kept.`);
  return Exit.done;
}
