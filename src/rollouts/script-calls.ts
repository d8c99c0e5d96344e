// Today's models have one tool, `exec`, whose input is a script that calls the others. A rollout may record only the
// script, so the commands and the patch are taken from its text.
import { parseJson } from "../shared/json.ts";

export const SCRIPT_TOOL = "exec";

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/s.source;
const COMMAND = new RegExp(`tools\\.exec_command\\(\\s*\\{[^{}]*?\\bcmd["']?\\s*:\\s*(${STRING})`, "gs");
const PATCH = new RegExp(`tools\\.apply_patch\\(\\s*(${STRING})`, "s");

function unquoted(literal: string): string {
  const parsed = parseJson(literal);
  return typeof parsed === "string" ? parsed : literal.slice(1, -1);
}

/**
 * Finds the commands and the patch that a script has as string literals. Any that it builds as it runs are not found.
 */
export function readScript(script: string): { commands: string[]; patch: string | undefined } {
  const patch = PATCH.exec(script)?.[1];
  return {
    commands: [...script.matchAll(COMMAND)].map(([, literal = ""]) => unquoted(literal)),
    patch: patch === undefined ? undefined : unquoted(patch),
  };
}
