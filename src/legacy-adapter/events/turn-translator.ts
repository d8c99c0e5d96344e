import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";
import { commandTranslator } from "./commands.ts";
import { translateMcpCall, translateWebSearch } from "./lookups.ts";
import { translatePatch } from "./patches.ts";
import { translatePlan, translateUsage } from "./progress.ts";
import { textTranslators } from "./text.ts";
import type { LiveUpdate, Translator } from "./translator.ts";

/**
 * One turn's events as updates. Left out on purpose: `item_*`, `raw_response_item` and `turn_diff`, which repeat other
 * events; `*_approval_request`, which also arrives as a request; and start-up chatter such as `warning`.
 */
export class TurnTranslator {
  readonly #translators: Translator[];
  /** For each announced tool call, whether it has ended. */
  readonly #calls = new Map<string, boolean>();

  constructor(useDeltas: boolean) {
    const tools = [commandTranslator(), translatePatch, translateMcpCall, translateWebSearch];
    this.#translators = [...textTranslators(useDeltas), ...tools, translatePlan, translateUsage];
  }

  translate(event: Fields): LiveUpdate[] {
    return this.#translators.flatMap((translator) => translator(event)).map((update) => this.track(update));
  }

  /** A call is announced exactly once, whether its start, its approval or even its end comes first. */
  track(update: LiveUpdate): LiveUpdate {
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return update;
    const isKnown = this.#calls.has(update.toolCallId);
    const hasEnded = this.#calls.get(update.toolCallId) || update.status === "completed" || update.status === "failed";
    const status = hasEnded && update.status === "in_progress" ? undefined : update.status;
    this.#calls.set(update.toolCallId, hasEnded);
    const announcement = { title: "Tool call", ...update, sessionUpdate: "tool_call" };
    return (isKnown ? { ...update, status, sessionUpdate: "tool_call_update" } : announcement) as LiveUpdate;
  }

  /** Ends the calls that the turn left open, which a client would show as running for ever. */
  finish(): SessionUpdate[] {
    const open = [...this.#calls].filter(([, hasEnded]) => !hasEnded);
    return open.map(([toolCallId]) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }
}
