import { commandFor, currentCodexPath } from "../../codex/locate.ts";
import { foresee } from "../../operations/migrate.ts";
import { migrateInto } from "../../operations/migrate-into.ts";
import { permissionsOf, withoutConsent } from "../../operations/permissions.ts";
import { resumeArguments } from "../../operations/terminal-launch.ts";
import { named } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printMigration } from "../migrate-output.ts";
import { nameOf } from "../typed-ids.ts";
import { runInTerminal } from "./forward.ts";
import { type CommandOptions, optionsForOne } from "./migrate.ts";

export async function resume(context: Context, typedId: string, given: CommandOptions): Promise<ExitCode> {
  const { terminal, programs } = context;
  const name = await nameOf(context, typedId);
  const { conversationId, title } = name;
  const options = await optionsForOne(context, conversationId, given);
  const foreseen = await foresee(context, conversationId, options);
  const permissions = await permissionsOf(context, foreseen.record, options.mode);
  if (permissions.needsConsent) throw withoutConsent(title, "today's Codex");
  const { cwd } = foreseen.record;

  const { migration } = await migrateInto(context, conversationId, options);
  const { sessionId } = migration;
  const isNews = foreseen.inspection.inForce?.sessionId !== sessionId;
  if (isNews || migration.losses.length > 0) printMigration(terminal, migration, title);
  const args = await resumeArguments(context, { ...foreseen.record, sessionId }, permissions);
  terminal.line(`Continuing ${named(name)} in ${cwd}, ${permissions.mode}.`);
  const code = await runInTerminal({ command: commandFor(currentCodexPath(programs), args), env: programs.env }, cwd);
  return code === 0 ? Exit.done : Exit.failed;
}
