// `resume`: migrates a conversation if it needs that, and continues it in Codex's own terminal.
import { currentCodexPath, toSpawnCommand } from "../../codex/locate.ts";
import { findOwnCodexUnlessOlder } from "../../codex/own-codex.ts";
import { migrateOne } from "../../operations/migrate.ts";
import type { PlannedMigration } from "../../operations/migration-record.ts";
import { needsReadOnlyKeeper, ReadOnlyKeepers } from "../../operations/read-only-keeper.ts";
import { prepareResumeArguments, requireResumable } from "../../operations/resume-in-terminal.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";
import { formatTitleAndId } from "../conversation-labels.ts";
import { printMigration } from "../migrate-output.ts";
import { type MigrateFlags, prepareSingleRequest } from "../migration-requests.ts";
import { findTypedName } from "../typed-ids.ts";
import { runInTerminal } from "./forward.ts";

export async function runResumeSubcommand(
  context: CommandContext,
  typedId: string,
  flags: MigrateFlags,
): Promise<ExitCode> {
  const { terminal, programs, places } = context;
  const name = await findTypedName(context, typedId);
  const { conversationId, title } = name;
  const ownCodex = await findOwnCodexUnlessOlder(programs);
  const runsIn = ownCodex ? "own" : "bridge";
  const request = await prepareSingleRequest(context, conversationId, flags);
  const options = { ...request.options, runsIn } as const;
  // The migration shows its plan only to `check`, and Codex's arguments are made from that same plan.
  const checkedPlan = Promise.withResolvers<PlannedMigration>();
  const check = (planned: PlannedMigration): void => {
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
  if (isCopy && needsReadOnlyKeeper(permissions.mode, permissions.precedent)) {
    keepers.start({ nativeId: sessionId, codexHome: places.codexHome, cwd, isLoaded: false });
  }
  try {
    const args = await prepareResumeArguments(context, planned, sessionId);
    terminal.line(`Continuing ${formatTitleAndId(name)} in ${cwd}, ${permissions.mode}.`);
    const command = toSpawnCommand(ownCodex ?? currentCodexPath(programs), args);
    const code = await runInTerminal({ command, env: programs.env }, cwd);
    return code === 0 ? Exit.done : Exit.failed;
  } finally {
    await keepers.finish();
  }
}
