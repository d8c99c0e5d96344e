// `resume`: migrates a conversation if it needs that, and continues it in Codex's own terminal.
import { commandFor, currentCodexPath } from "../../codex/locate.ts";
import { findOwnCodexAsNew } from "../../codex/own-codex.ts";
import { migrateOne } from "../../operations/migrate.ts";
import type { Planned } from "../../operations/migration-record.ts";
import { needsKeeper, ReadOnlyKeepers } from "../../operations/read-only-keeper.ts";
import { requireResumable, resumeArguments } from "../../operations/terminal-launch.ts";
import { named } from "../advice.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";
import { printMigration } from "../migrate-output.ts";
import { type CommandOptions, requestForOne } from "../selection.ts";
import { nameOf } from "../typed-ids.ts";
import { runInTerminal } from "./forward.ts";

export async function resume(context: Context, typedId: string, flags: CommandOptions): Promise<ExitCode> {
  const { terminal, programs, places } = context;
  const name = await nameOf(context, typedId);
  const { conversationId, title } = name;
  const ownCodex = await findOwnCodexAsNew(programs);
  const runsIn = ownCodex ? "own" : "bridge";
  const request = await requestForOne(context, conversationId, flags);
  const options = { ...request.options, runsIn } as const;
  // The migration shows its plan only to `check`, and Codex's arguments are made from that same plan.
  const checkedPlan = Promise.withResolvers<Planned>();
  const check = (planned: Planned): void => {
    requireResumable(planned);
    checkedPlan.resolve(planned);
  };
  const migrated = await migrateOne(context, { conversationId, options }, { check });
  const { sessionId, losses } = migrated.migration;
  if (!migrated.wasInOrder || losses.length > 0) printMigration(terminal, migrated, { title, options });

  const planned = await checkedPlan.promise;
  const { permissions, session } = planned.plan;
  const cwd = planned.inspection.workspace.path;
  const keepers = new ReadOnlyKeepers(programs);
  const isCopy = session.method === "stitch" || session.last.header.isStitch;
  // Running a copy can leave it saved so that Codex's own apps would allow it more. A keeper undoes that afterwards.
  if (isCopy && needsKeeper(permissions.mode, permissions.precedent)) {
    keepers.start({ nativeId: sessionId, codexHome: places.codexHome, cwd, isLoaded: false });
  }
  try {
    const args = await resumeArguments(context, planned, sessionId);
    terminal.line(`Continuing ${named(name)} in ${cwd}, ${permissions.mode}.`);
    const command = commandFor(ownCodex ?? currentCodexPath(programs), args);
    const code = await runInTerminal({ command, env: programs.env }, cwd);
    return code === 0 ? Exit.done : Exit.failed;
  } finally {
    await keepers.finish();
  }
}
