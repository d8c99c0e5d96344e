import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "es-toolkit";
import { findWorkspace } from "./find-workspace.ts";

const QUOTED = /^(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’)$/s;

/** No shell has seen it, so its quotes and its "~" are still there. A file manager copies it as a URL. */
export function pathFromTyped(typed: string, base: string, home: string): string {
  const text = typed.trim();
  const bare = QUOTED.exec(text)?.slice(1).join("") ?? text;
  if (bare.startsWith("file:///")) return fileURLToPath(bare);
  return resolve(
    base,
    bare.replace(/^[~～](?=$|[/\\])/, () => home),
  );
}

/** A folder that is dragged into a terminal comes with its spaces escaped. Undefined if it does not exist, or is a malformed URL. */
export async function findTypedFolder(typed: string, base: string, home: string): Promise<string | undefined> {
  for (const spelling of [typed, typed.replace(/\\(.)/g, "$1")]) {
    const [, path] = attempt(() => pathFromTyped(spelling, base, home));
    if (path && (await findWorkspace(path))) return path;
  }
  return undefined;
}
