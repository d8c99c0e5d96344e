import { type Fields, fieldsOf, type Message } from "../rpc/message.ts";
import { AcpProcess, BARE_HANDSHAKE } from "../runtimes/acp-process.ts";
import type { Programs } from "../runtimes/locate.ts";

/** Loads a session in codex-acp, and hands over each update that it replays. */
export type Loader = (sessionId: string, cwd: string, onUpdate: (update: Fields) => void) => Promise<void>;

/** A request that set up authentication or a provider, which codex-acp keeps only in memory. */
export type SetupRequest = { method: string; params: unknown };

/** Loads in a codex-acp of its own, which then exits: `session/close` would leave the writer lock held. */
export function trialLoader(programs: Programs, setup: SetupRequest[] = []): Loader {
  return async (sessionId, cwd, onUpdate) => {
    // codex-acp lingers for two seconds after its input closes, and has nothing left to write by then.
    const agent = new AcpProcess(programs, { graceMs: 0 });
    const message = ({ id, method, params }: Message & { params?: unknown }): void => {
      if (method === "session/update") onUpdate(fieldsOf(fieldsOf(params).update));
      else if (method && id !== undefined) agent.peer.decline(id);
    };
    void agent.run({ message, rejected: () => {} });
    try {
      agent.expectAnswer();
      await agent.peer.request("initialize", {
        ...BARE_HANDSHAKE,
        clientCapabilities: { auth: { _meta: { gateway: true } } },
      });
      for (const { method, params } of setup) await agent.peer.request(method, params);
      await agent.peer.request("session/load", { sessionId, cwd, mcpServers: [] });
    } finally {
      await agent.stop();
    }
  };
}
