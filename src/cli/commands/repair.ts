// `repair`: a migration into Codex's list that lifts whatever keeps a session from being continued.
import { resolve } from "node:path";
import { type Context, Exit, type ExitCode } from "../context.ts";
import type { CommandOptions } from "../selection.ts";
import { migrate } from "./migrate.ts";

/** With no `ids`, asks which of this folder's sessions is meant. */
export async function repair(context: Context, ids: string[], typed: CommandOptions): Promise<ExitCode> {
  const options: CommandOptions = { ...typed, into: "codex", repair: true };
  if (ids.length > 0) return migrate(context, ids, options);
  const { askWhichToRepair } = await import("../guided/ask-session.ts");
  const chosen = await askWhichToRepair(context, resolve(), Boolean(typed.refused));
  if (!chosen) return Exit.failed;
  return migrate(context, [chosen.conversationId], { ...options, refused: chosen.isRefused });
}
