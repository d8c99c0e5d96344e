// Today's models have one tool, `exec`, whose input is a script that calls the others. A rollout may record only the
// script, so the commands and the patch are taken from its text.
import { parseJson } from "../shared/json.ts";

export const SCRIPT_TOOL = "exec";

const STRING_LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/s.source;
const EXEC_COMMAND_CALL = new RegExp(
  `tools\\.exec_command\\(\\s*\\{[^{}]*?\\bcmd["']?\\s*:\\s*(${STRING_LITERAL})`,
  "gs",
);
const APPLY_PATCH_CALL = new RegExp(`tools\\.apply_patch\\(\\s*(${STRING_LITERAL})`, "s");

function parseStringLiteral(literal: string): string {
  const parsed = parseJson(literal);
  return typeof parsed === "string" ? parsed : literal.slice(1, -1);
}

/**
 * Finds the commands and the patch that a script has as string literals. Any that it builds as it runs are not found.
 */
export function parseToolScript(script: string): { commands: string[]; patch: string | undefined } {
  const patch = APPLY_PATCH_CALL.exec(script)?.[1];
  return {
    commands: [...script.matchAll(EXEC_COMMAND_CALL)].map(([, literal = ""]) => parseStringLiteral(literal)),
    patch: patch === undefined ? undefined : parseStringLiteral(patch),
  };
}
