// What a client may have missed, or could not know, about a conversation's thread that it has just opened.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { Arrival } from "../lanes/lane.ts";
import { folderNotices } from "../lanes/notices.ts";
import { commandList } from "../messages.ts";

/** Zed has drawn the thread by then, also on a busy machine. */
const SECOND_LIST_AFTER_MS = 2500;

/** Until the thread's first reply. A client that has dropped the list refuses every command itself. */
export function repeatCommands({ services, thread }: Pick<Arrival, "services" | "thread">): void {
  const { state } = thread;
  if (!("route" in state) || state.isIntroduced) return;
  const { route } = state;
  services.client.send(
    commandList(thread.id, route.lane === "migrated" ? services.natives.get(route.nativeId).commands : []),
  );
}

export function remindAfterOpening(arrival: Arrival): void {
  const {
    services: { client },
    thread,
    call,
  } = arrival;
  const { state } = thread;
  if (!("route" in state)) return;
  if (client.dropsEarlyCommands) setTimeout(() => repeatCommands(arrival), SECOND_LIST_AFTER_MS).unref();
  const isShown = call.method === AGENT_METHODS.session_load && !client.takesNoReplay;
  for (const text of isShown ? folderNotices(state.precedent.workspace) : []) client.noticeAfterText(thread.id, text);
}
