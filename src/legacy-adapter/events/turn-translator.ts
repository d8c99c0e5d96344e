import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";
import { createCommandTranslator } from "./commands.ts";
import { translateMcpCall, translateWebSearch } from "./mcp-and-search.ts";
import { translatePatch } from "./patches.ts";
import { translatePlan, translateUsage } from "./plan-and-usage.ts";
import { createTextTranslators } from "./text.ts";
import type { EventTranslator, LiveUpdate } from "./translator.ts";

/**
 * Turns the events of one turn into ACP updates. Some are left out on purpose: `item_*`, `raw_response_item` and
 * `turn_diff`, which repeat other events; `*_approval_request`, which also arrives as a request; and start-up chatter
 * such as `warning`.
 */
export class TurnTranslator {
  readonly #translators: EventTranslator[];
  /** Has an entry for each tool call that has been announced to the client. */
  readonly #hasCallEnded = new Map<string, boolean>();

  constructor(useDeltas: boolean) {
    const tools = [createCommandTranslator(), translatePatch, translateMcpCall, translateWebSearch];
    this.#translators = [...createTextTranslators(useDeltas), ...tools, translatePlan, translateUsage];
  }

  translate(event: Fields): LiveUpdate[] {
    return this.#translators.flatMap((translator) => translator(event)).map((update) => this.trackToolCall(update));
  }

  /**
   * Makes the first update about a tool call a `tool_call`, and each later one a `tool_call_update`. A call's start,
   * its approval or even its end can come first, and the client has to be told of the call exactly once.
   */
  trackToolCall(update: LiveUpdate): LiveUpdate {
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return update;
    const isKnown = this.#hasCallEnded.has(update.toolCallId);
    const hasEnded =
      this.#hasCallEnded.get(update.toolCallId) || update.status === "completed" || update.status === "failed";
    this.#hasCallEnded.set(update.toolCallId, hasEnded);
    if (!isKnown) return { title: "Tool call", ...update, sessionUpdate: "tool_call" } as LiveUpdate;
    const status = hasEnded && update.status === "in_progress" ? undefined : update.status;
    return { ...update, status, sessionUpdate: "tool_call_update" } as LiveUpdate;
  }

  /** Ends the calls that the turn left open, which a client would show as running for ever. */
  finish(): SessionUpdate[] {
    const open = [...this.#hasCallEnded].filter(([, hasEnded]) => !hasEnded);
    return open.map(([toolCallId]) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }
}
