import type { PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { untilAborted } from "../../rpc/abort.ts";
import { messageOf } from "../../rpc/errors.ts";
import { plain } from "../../shared/markdown.ts";
import { updateThread } from "../../store/routes.ts";
import { END_TURN } from "../messages.ts";
import { legacyCommand } from "./legacy-command.ts";
import { migrateCommand } from "./migrate-command.ts";
import type { ChatCommand } from "./parse.ts";
import { recapCommand } from "./recap-command.ts";
import type { CommandArrival } from "./request.ts";

const LONGEST_REFUSAL_CHARS = 2000;

/** Runs a command and returns its reply. A failure becomes a reply too, because some clients never show an error. */
async function replyTo(admitted: CommandArrival, command: ChatCommand): Promise<string | undefined> {
  const { name, words } = command;
  const { services, thread, signal } = admitted;
  try {
    if (name === "migrate" || name === "repair") return await migrateCommand(admitted, command);
    if (name === "recap") return await recapCommand(admitted);
    return await untilAborted(legacyCommand(services, thread, words), signal);
  } catch (error) {
    signal.throwIfAborted();
    services.log.stack(`/${name}`, error);
    return plain(messageOf(error), LONGEST_REFUSAL_CHARS);
  }
}

/** Answers a chat command with a notice. Gives undefined if it is an ordinary prompt after all. */
export async function runCommand(admitted: CommandArrival, command: ChatCommand): Promise<PromptResponse | undefined> {
  const { services, thread, signal } = admitted;
  const reply = await replyTo(admitted, command);
  if (reply === undefined) return undefined;
  if (thread.state.history === "empty") {
    // The client now has a reply to show and will reopen the thread, of which Codex has kept nothing.
    thread.apply({ type: "historyNoted", history: "commandsOnly" });
    await services.store.tryWrite((sql) => updateThread(sql, thread.storedId, {}));
  }
  services.client.notice(thread.id, reply);
  await untilAborted(services.index.publish(), signal);
  return END_TURN;
}
