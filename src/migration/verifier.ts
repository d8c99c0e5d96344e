import { AGENT_METHODS, CLIENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import pLimit, { type LimitFunction } from "p-limit";
import { needsLogin } from "../codex/acp-errors.ts";
import { EXTENSIONS, requesterOn } from "../codex/acp-methods.ts";
import { AcpProcess, BARE_HANDSHAKE } from "../codex/acp-process.ts";
import { AppServer, readPrompts } from "../codex/app-server.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import type { Programs } from "../codex/locate.ts";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { fieldsOf, type Message } from "../rpc/message.ts";
import { ReplayedPrompts } from "./replay-check.ts";
import type { SessionPlan } from "./session-plan.ts";

type Running = { agent: AcpProcess; ready: Promise<unknown> };

/**
 * Checks that sessions read as their plans expect, through one codex-acp however many there are. Unlike a load, a read
 * starts no MCP server or hook, trusts no project, takes no lock and leaves the rollout as it is.
 */
export class Verifier {
  readonly #programs: Programs;
  readonly #gateway: GatewayRequest | undefined;
  /** So that one session's failure, which ends the process, is not another's. */
  readonly #inTurn: LimitFunction = pLimit(1);
  readonly #replays = new Map<unknown, ReplayedPrompts>();
  #running: Running | undefined;
  /** codex-acp reads nothing without a login, which a client may keep in memory alone. Codex itself needs none. */
  #withoutLogin: AppServer | undefined;

  constructor(programs: Programs, gateway?: GatewayRequest) {
    this.#programs = programs;
    this.#gateway = gateway;
  }

  /** A `title` names the session meanwhile. That puts it in Codex's index, and leaves its file as it is. */
  verify(sessionId: string, plan: SessionPlan, title?: string): Promise<void> {
    return this.#inTurn(() => this.#verify(sessionId, plan, title));
  }

  async #verify(sessionId: string, plan: SessionPlan, title: string | undefined): Promise<void> {
    const replayed = new ReplayedPrompts();
    this.#replays.set(sessionId, replayed);
    try {
      await this.#read(sessionId, replayed, title);
    } catch (error) {
      // The next session gets a fresh start, whatever state this one has left.
      await this.close();
      throw error;
    } finally {
      this.#replays.delete(sessionId);
    }
    replayed.check(plan);
  }

  async close(): Promise<void> {
    const programs = [this.#running?.agent, this.#withoutLogin];
    this.#running = this.#withoutLogin = undefined;
    await Promise.all(programs.map((program) => program?.stop()));
  }

  async #read(sessionId: string, replayed: ReplayedPrompts, title: string | undefined): Promise<void> {
    if (!this.#withoutLogin) {
      try {
        this.#running ??= this.#start();
        const { agent, ready } = this.#running;
        await ready;
        await Promise.all([
          requesterOn(agent.peer)(EXTENSIONS.session_read, { sessionId }),
          title && agent.peer.request(AGENT_METHODS.session_set_title, { sessionId, title }),
        ]);
        return;
      } catch (error) {
        if (!needsLogin(error)) throw error;
      }
    }
    this.#withoutLogin ??= new AppServer(this.#programs);
    const codex = await this.#withoutLogin.ready;
    for (const prompt of await readPrompts(codex, sessionId)) replayed.addWhole(prompt);
    if (title) await codex.request("thread/name/set", { threadId: sessionId, name: title });
  }

  #start(): Running {
    // codex-acp lingers for two seconds after its input closes, and has nothing left to write by then.
    const agent = new AcpProcess(spawnAcp(this.#programs), { graceMs: 0 });
    const message = ({ id, method, params }: Message & { params?: unknown }): void => {
      const { sessionId, update } = fieldsOf(params);
      if (method === CLIENT_METHODS.session_update) this.#replays.get(sessionId)?.add(fieldsOf(update));
      else if (method && id !== undefined) agent.peer.decline(id);
    };
    void agent.run({ message, rejected: () => {} }).then(() => {
      if (this.#running?.agent === agent) this.#running = undefined;
    });
    agent.expectAnswer();
    return { agent, ready: this.#introduce(agent) };
  }

  async #introduce({ peer }: AcpProcess): Promise<void> {
    const request = requesterOn(peer);
    const clientCapabilities = { auth: { _meta: { gateway: true } } };
    await request(AGENT_METHODS.initialize, { ...BARE_HANDSHAKE, clientCapabilities });
    if (this.#gateway) await request(this.#gateway.method, this.#gateway.params);
  }
}
