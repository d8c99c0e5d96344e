// `/repair` with no id repairs the thread's own session.
import { describeFidelity } from "../../migration/describe-migration.ts";
import { GOAL_LEFT_BEHIND } from "../../migration/repair/goal.ts";
import type { Migration } from "../../protocol/schemas.ts";
import { examineThread, repairThread } from "../repair/repair-thread.ts";
import type { MigrateCommandCall } from "./command-call.ts";
import { formatChatLosses } from "./losses.ts";

const NO_PROBLEM = "No problem is known in this conversation, so it needs no copy.";
const IF_REFUSED = "If the service refuses it all the same, send `/repair --refused`.";
const IF_UNTRIED = "Send your message first. Only a copy that was refused too can give up more.";

export function describeRepair(migration: Migration): string {
  const outcome = `Repaired: ${describeFidelity(migration)}. This thread goes on in a copy, and \`/migrate undo\` goes back.`;
  // Of a migration's notes, only that on its goal is shown here. The others are about the terminal and the apps.
  const goal = migration.notes?.includes(GOAL_LEFT_BEHIND) ? ` ${GOAL_LEFT_BEHIND}` : "";
  return outcome + goal + formatChatLosses(migration);
}

export async function repairOwnSession(request: MigrateCommandCall): Promise<string> {
  const { options } = request;
  const patient = await examineThread(await request.lookUpRoute());
  const migration = await repairThread(request, patient, options);
  if (migration.sessionId === patient.sessionId) return `${NO_PROBLEM} ${options.refused ? IF_UNTRIED : IF_REFUSED}`;
  if (!options.dryRun) return describeRepair(migration);
  return `Repairing would give: ${describeFidelity(migration)}. Nothing has changed.${formatChatLosses(migration)}`;
}
