import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "es-toolkit";
import { findWorkspace } from "./find-workspace.ts";

const QUOTED_PATH = /^(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’)$/s;

/**
 * Resolves a path that the user typed or pasted as an answer. No shell has seen the text, so it may still have quotes
 * or a "~", and a path that was copied from a file manager is a `file:` URL.
 */
export function resolveTypedPath(typed: string, base: string, home: string): string {
  const text = typed.trim();
  const bare = QUOTED_PATH.exec(text)?.slice(1).join("") ?? text;
  if (bare.startsWith("file:///")) return fileURLToPath(bare);
  return resolve(
    base,
    bare.replace(/^[~～](?=$|[/\\])/, () => home),
  );
}

/**
 * Finds the folder that the user typed. A folder that is dragged into a terminal has its spaces escaped, so the text is
 * also tried without its backslashes. Undefined if there is no such folder, or the text is a malformed URL.
 */
export async function findTypedFolder(typed: string, base: string, home: string): Promise<string | undefined> {
  for (const spelling of [typed, typed.replace(/\\(.)/g, "$1")]) {
    const [, path] = attempt(() => resolveTypedPath(spelling, base, home));
    if (path && (await findWorkspace(path))) return path;
  }
  return undefined;
}
