// `repair`: a migration into Codex's list that lifts whatever keeps a session from being continued.
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import type { MigrateFlags } from "../migration-requests.ts";
import { runMigrateSubcommand } from "./migrate.ts";

/** Repairs the sessions that `ids` name. With no ids, it asks which of the current folder's sessions is meant. */
export async function runRepairSubcommand(
  context: CommandContext,
  ids: string[],
  flags: MigrateFlags,
): Promise<ExitCode> {
  const options: MigrateFlags = { ...flags, into: "codex", repair: true };
  if (ids.length > 0) return runMigrateSubcommand(context, ids, options);
  const { askWhichToRepair } = await import("../guided/ask-session.ts");
  const chosen = await askWhichToRepair(context, process.cwd(), Boolean(flags.refused));
  if (!chosen) return Exit.failed;
  return runMigrateSubcommand(context, [chosen.conversationId], { ...options, refused: chosen.isRefused });
}
