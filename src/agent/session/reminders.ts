// Tells a client what it may have missed, or could not know, about a conversation's thread that it has just opened.
import { AGENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import type { AdmittedCall } from "../lanes/lane.ts";
import { folderNotices } from "../lanes/notices.ts";
import { commandList } from "../messages.ts";

/** Zed has drawn a thread after this long, also on a busy machine, and then keeps a list of commands. */
const SECOND_LIST_AFTER_MS = 2500;

/**
 * Sends the list of commands again, unless the thread has had its first reply. A client that has dropped the list
 * refuses every command by itself.
 */
export function repeatCommands({ services, thread }: Pick<AdmittedCall, "services" | "thread">): void {
  const { state } = thread;
  if (!("route" in state) || state.isIntroduced) return;
  const { route } = state;
  const upstreamCommands = route.lane === "migrated" ? services.upstreamSessions.get(route.nativeId).commands : [];
  services.client.send(commandList(thread.id, upstreamCommands));
}

export function remindAfterOpening(admitted: AdmittedCall): void {
  const { services, thread, call } = admitted;
  const { client } = services;
  const { state } = thread;
  if (!("route" in state)) return;
  if (client.dropsEarlyCommands) setTimeout(() => repeatCommands(admitted), SECOND_LIST_AFTER_MS).unref();
  const showsReplay = call.method === AGENT_METHODS.session_load && !client.takesNoReplay;
  if (!showsReplay) return;
  for (const text of folderNotices(state.precedent.workspace)) client.noticeAfterText(thread.id, text);
}
