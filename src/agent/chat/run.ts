import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { untilAborted } from "../../rpc/abort.ts";
import { messageOf } from "../../rpc/errors.ts";
import { escapeMarkdown } from "../../shared/markdown.ts";
import { updateThreadRecord } from "../../store/threads-and-choices.ts";
import { END_TURN } from "../messages.ts";
import type { CommandCall } from "./command-call.ts";
import { runLegacyCommand } from "./legacy-command.ts";
import { runMigrateCommand } from "./migrate-command.ts";
import type { ChatCommand } from "./parse.ts";
import { runRecapCommand } from "./recap-command.ts";

const LONGEST_REFUSAL_CHARS = 2000;

/** Runs a command and returns its reply. A failure becomes a reply too, because some clients never show an error. */
async function replyToChatCommand(admitted: CommandCall, command: ChatCommand): Promise<string | undefined> {
  const { name, words } = command;
  const { services, thread, signal } = admitted;
  try {
    if (name === "migrate" || name === "repair") return await runMigrateCommand(admitted, command);
    if (name === "recap") return await runRecapCommand(admitted);
    return await untilAborted(runLegacyCommand(services, thread, words), signal);
  } catch (error) {
    signal.throwIfAborted();
    services.log.stack(`/${name}`, error);
    return escapeMarkdown(messageOf(error), LONGEST_REFUSAL_CHARS);
  }
}

/** Answers a chat command with a notice. Gives undefined if it is an ordinary prompt after all. */
export async function runChatCommand(admitted: CommandCall, command: ChatCommand): Promise<PromptResponse | undefined> {
  const { services, thread, signal } = admitted;
  const reply = await replyToChatCommand(admitted, command);
  if (reply === undefined) return undefined;
  if (thread.state.history === "empty") {
    // The client now has a reply to show and will reopen the thread, of which Codex has kept nothing.
    thread.apply({ type: "historyNoted", history: "commandsOnly" });
    await services.store.tryWrite((sql) => updateThreadRecord(sql, thread.storedId, {}));
  }
  services.client.notice(thread.id, reply);
  await untilAborted(services.index.publish(), signal);
  return END_TURN;
}
