// `repair`: a migration into Codex's list that lifts whatever keeps a session from being continued.
import { type Context, Exit, type ExitCode } from "../context.ts";
import type { CommandOptions } from "../selection.ts";
import { migrate } from "./migrate.ts";

/** Repairs the sessions that `ids` name. With no ids, it asks which of the current folder's sessions is meant. */
export async function repair(context: Context, ids: string[], flags: CommandOptions): Promise<ExitCode> {
  const options: CommandOptions = { ...flags, into: "codex", repair: true };
  if (ids.length > 0) return migrate(context, ids, options);
  const { askWhichToRepair } = await import("../guided/ask-session.ts");
  const chosen = await askWhichToRepair(context, process.cwd(), Boolean(flags.refused));
  if (!chosen) return Exit.failed;
  return migrate(context, [chosen.conversationId], { ...options, refused: chosen.isRefused });
}
