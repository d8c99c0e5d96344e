import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { Child } from "../rpc/child.ts";
import { BRIDGE_EXECUTABLE } from "../rpc/entry-points.ts";
import { fieldsOf } from "../rpc/message.ts";
import { Peer } from "../rpc/peer.ts";
import { replyText } from "./legacy-host.ts";

const EXIT_GRACE_MS = 5000;

/** The least that an ACP client is, talking to a real bridge process. */
export class AcpClient {
  readonly #child: Child;
  readonly #peer: Peer;
  #reply = "";

  constructor(env: NodeJS.ProcessEnv) {
    this.#child = new Child({ file: process.execPath, args: [BRIDGE_EXECUTABLE] }, { env, graceMs: EXIT_GRACE_MS });
    this.#peer = new Peer(this.#child.stdout, this.#child.stdin);
    void this.#child.ended.then((cause) => this.#peer.fail(new Error(`The bridge ${cause}`)));
    void this.#peer.listen({
      message: (message) => {
        const update = fieldsOf(fieldsOf(fieldsOf(message).params).update);
        // Text without a message id is a warning of codex-acp's, not the model's.
        if (update.messageId) this.#reply += replyText(update as SessionUpdate);
      },
      rejected: () => {},
    });
  }

  request(method: string, params: unknown): Promise<unknown> {
    return this.#peer.request(method, params);
  }

  async say(sessionId: string, text: string): Promise<string> {
    this.#reply = "";
    await this.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    return this.#reply;
  }

  stop(): Promise<void> {
    return this.#child.stop();
  }
}
