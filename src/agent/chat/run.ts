import { messageOf } from "../../rpc/errors.ts";
import { updateThread } from "../../store/routes.ts";
import type { Bridge } from "../bridge.ts";
import type { Thread } from "../sessions/session-table.ts";
import { legacyCommand } from "./legacy-command.ts";
import { plain } from "./markdown.ts";
import { migrateCommand } from "./migrate-command.ts";
import type { ChatCommand } from "./parse.ts";

/** Answers a chat command, refusals included, as a notice: some clients never show an error's text. */
export async function runCommand(
  bridge: Bridge,
  thread: Thread,
  { name, words }: ChatCommand,
  signal: AbortSignal,
): Promise<unknown> {
  if (thread.hasTurns === false && !thread.isRecorded) {
    // The client now has a reply to show and will reopen the thread, of which Codex has kept nothing.
    thread.isRecorded = true;
    await bridge.store.tryWrite((sql) => updateThread(sql, thread.id, {}));
  }
  const work = name === "legacy" ? legacyCommand(bridge, thread, words) : migrateCommand(bridge, thread, words, signal);
  bridge.client.notice(thread.id, await work.catch((error: unknown) => plain(messageOf(error), 2000)));
  await bridge.index.publish();
  return { stopReason: signal.aborted ? "cancelled" : "end_turn" };
}
