import type { Problem } from "../../shared/conversation.ts";
import type { CommandContext } from "../command-context.ts";

/** One line of `doctor`. `run` describes what it has found, or throws to fail the check, and `fix` is then shown. */
export type DoctorCheck = { name: string; fix: string; run: (context: CommandContext) => string | Promise<string> };

/** Fails a check if any file could not be read, and names each such file. */
export function requireNoProblems(problems: Problem[]): void {
  if (problems.length > 0) throw new Error(problems.map(({ path, message }) => `${path}: ${message}`).join(" "));
}
