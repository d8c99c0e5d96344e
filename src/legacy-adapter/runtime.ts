import * as z from "zod";
import type { CodexVersion } from "../codex/codex-command.ts";
import type { Child } from "../process/child.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import { type Fields, fieldsOf, type RpcMessage } from "../rpc/message.ts";
import { type LineTap, Peer } from "../rpc/peer.ts";
import { type ApprovalDecision, buildDenyingDecision } from "./approvals.ts";
import type { LegacyLaunch } from "./find-runtime.ts";

const MCP_HANDSHAKE = {
  protocolVersion: "2025-03-26",
  capabilities: { elicitation: {} },
  clientInfo: { name: "codex-bridge", version: "0" },
};
const sessionConfiguredSchema = z.object({ type: z.literal("session_configured"), session_id: z.string() });

type RuntimeListener = {
  /** Handles one of Codex's events. No further message is read until its promise has settled. */
  event: (event: Fields) => Promise<void>;
  /** Answers a request for approval. Giving undefined, or failing, denies the request. */
  decide: (request: Fields) => Promise<ApprovalDecision | undefined>;
  ended: (error: Error) => void;
};

/** One `codex mcp-server` process, which holds one native session for as long as it lives. */
export class LegacyRuntime {
  sessionId: string | undefined;
  listener: RuntimeListener | undefined;
  isAlive = true;
  readonly version: CodexVersion;
  readonly #child: Child;
  readonly #peer: Peer;

  constructor({ command, env, version }: LegacyLaunch, cwd: string, tap?: LineTap) {
    this.version = version;
    this.#child = startChild(command, { env, cwd, runsCommands: true });
    this.#peer = new Peer(this.#child.stdout, this.#child.stdin, tap);
    const reading = this.#peer.listen({ message: (message) => this.#receive(message), rejected: () => {} });
    reading.catch(() => this.#child.stop());
    void this.#child.ended.then((cause) => {
      const error = refusal("unavailable", `The legacy runtime ${cause}`, { cause });
      this.isAlive = false;
      this.#peer.fail(error);
      this.listener?.ended(error);
    });
  }

  async handshake(): Promise<void> {
    await this.#peer.request("initialize", MCP_HANDSHAKE);
    this.#peer.notify("notifications/initialized");
  }

  /** Begins a turn. `sessionArguments` are sent only with the first, since a session takes no settings after that. */
  startTurn(prompt: string, sessionArguments: Fields): { id: string; answer: Promise<unknown> } {
    const id = this.sessionId;
    // Versions of Codex differ in what they call the session's id, and each ignores the other name.
    const call = id
      ? { name: "codex-reply", arguments: { prompt, conversationId: id, threadId: id } }
      : { name: "codex", arguments: { prompt, ...sessionArguments } };
    return this.#peer.startRequest("tools/call", call);
  }

  cancel(callId: string): void {
    this.#peer.notify("notifications/cancelled", { requestId: callId });
  }

  /** Stops waiting for the answer to a call, which Codex may never send once the turn is over. */
  forget(callId: string): void {
    this.#peer.abandon(callId);
  }

  /** Resolves once all the messages that Codex has queued so far have been delivered. */
  async drain(): Promise<void> {
    await this.#peer.request("ping", {}).catch(() => {});
  }

  stop(): Promise<void> {
    this.isAlive = false;
    return this.#child.stop();
  }

  #receive(message: RpcMessage): void | Promise<void> {
    if (message.method === undefined) return;
    const params = fieldsOf(message.params);
    if (message.id === undefined) {
      if (message.method !== "codex/event") return;
      this.sessionId ??= sessionConfiguredSchema.safeParse(params.msg).data?.session_id;
      return this.listener?.event(fieldsOf(params.msg));
    }
    if (message.method !== "elicitation/create") return this.#peer.decline(message.id);
    // Codex expects a `decision` field of its own. It would take MCP's standard answer to an elicitation for a denial.
    void this.#peer.answer(message.id, async () => {
      const decision = await this.listener?.decide(params).catch(() => undefined);
      return { decision: decision ?? buildDenyingDecision(this.version) };
    });
  }
}
