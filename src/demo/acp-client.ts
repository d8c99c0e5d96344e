import { Writable } from "node:stream";
import { type ClientConnection, client, methods, ndJsonStream } from "@agentclientprotocol/sdk";
import type { Child } from "../process/child.ts";
import { BRIDGE_EXECUTABLE } from "../process/entry-points.ts";
import { startChild } from "../process/start-child.ts";
import { extractReplyText } from "./legacy-host.ts";

const BRIDGE_EXIT_GRACE_MS = 5000;

/** The demo's editor: the SDK's ACP client, talking to a real bridge process. */
export class DemoAcpClient {
  readonly agent: ClientConnection["agent"];
  readonly #child: Child;
  #reply = "";

  constructor(env: NodeJS.ProcessEnv) {
    this.#child = startChild(
      { file: process.execPath, args: [BRIDGE_EXECUTABLE] },
      { env, graceMs: BRIDGE_EXIT_GRACE_MS },
    );
    const app = client({ name: "codex-bridge demo" }).onNotification(methods.client.session.update, ({ params }) => {
      const { update } = params;
      // Text without a message id is a warning of codex-acp's, not the model's.
      if ("messageId" in update && update.messageId) this.#reply += extractReplyText(update);
    });
    const output = ReadableStream.from<Uint8Array>(this.#child.stdout);
    this.agent = app.connect(ndJsonStream(Writable.toWeb(this.#child.stdin), output)).agent;
  }

  /** Sends a prompt, and returns the text of the model's reply. */
  async say(sessionId: string, text: string): Promise<string> {
    this.#reply = "";
    await this.agent.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
    return this.#reply;
  }

  stop(): Promise<void> {
    return this.#child.stop();
  }
}
