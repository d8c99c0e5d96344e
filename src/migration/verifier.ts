import { AGENT_METHODS, CLIENT_METHODS } from "@agentclientprotocol/sdk/unstable";
import pLimit, { type LimitFunction } from "p-limit";
import { describeAcpError, isCodexDatabaseError, isLoginError } from "../codex/acp-errors.ts";
import { createAcpRequester, EXTENSIONS } from "../codex/acp-methods.ts";
import { AcpProcess, BARE_HANDSHAKE } from "../codex/acp-process.ts";
import { AppServer, readPrompts } from "../codex/app-server.ts";
import type { GatewayRequest } from "../codex/gateway-request.ts";
import type { Programs } from "../codex/locate.ts";
import { spawnAcp } from "../codex/spawn-acp.ts";
import { fieldsOf, type RpcMessage } from "../rpc/message.ts";
import type { ModelOffer } from "../shared/model-offer.ts";
import { ReplayedPrompts } from "./replay-check.ts";
import type { SessionPlan } from "./session-plan.ts";

/**
 * A read through codex-acp that takes this long is taken to have waited for the service, so later reads go to Codex
 * directly. If the session was only large, that does no harm.
 */
const SERVICE_WAIT_MS = 10_000;

type VerifierAcp = { agent: AcpProcess; ready: Promise<unknown> };

/**
 * Checks that sessions read as their plans expect, through one codex-acp however many there are. Unlike a load, a read
 * starts no MCP server or hook, trusts no project, takes no lock and leaves the rollout as it is.
 */
export class SessionVerifier {
  readonly #programs: Programs;
  readonly #gateway: GatewayRequest | undefined;
  /** Sessions are read one at a time, because a failure ends the process and must not fail another session too. */
  readonly #oneAtATime: LimitFunction = pLimit(1);
  readonly #replays = new Map<unknown, ReplayedPrompts>();
  #running: VerifierAcp | undefined;
  /** Codex's own app server, which reads in codex-acp's place and needs neither a login nor the service. */
  #codex: AppServer | undefined;
  #bypassesAcp = false;
  /** A failed start is remembered, because Codex can take half a minute to give up, and would for every session. */
  #startFailure: Error | undefined;

  constructor(programs: Programs, gateway?: GatewayRequest) {
    this.#programs = programs;
    this.#gateway = gateway;
  }

  /**
   * With a `title`, the session is also given that name. Naming puts it in Codex's index, and does not change its file.
   */
  verify(sessionId: string, plan: SessionPlan, { usesChatGpt }: ModelOffer, title?: string): Promise<void> {
    // Before each read, codex-acp asks ChatGPT about the account, and waits 15 s if there is no answer.
    this.#bypassesAcp ||= usesChatGpt && !this.#programs.acpPath;
    return this.#oneAtATime(() => this.#verify(sessionId, plan, title));
  }

  async #verify(sessionId: string, plan: SessionPlan, title: string | undefined): Promise<void> {
    if (this.#startFailure) throw this.#startFailure;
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
    const programs = [this.#running?.agent, this.#codex];
    this.#running = this.#codex = undefined;
    await Promise.all(programs.map((program) => program?.stop()));
  }

  async #read(sessionId: string, replayed: ReplayedPrompts, title: string | undefined): Promise<void> {
    if (!this.#bypassesAcp) {
      try {
        return await this.#readThroughAcp(sessionId, title);
      } catch (error) {
        // A client may keep its login in memory alone, where this codex-acp does not find it.
        if (!isLoginError(error)) throw error;
        this.#bypassesAcp = true;
      }
    }
    this.#codex ??= new AppServer(this.#programs);
    const codex = await this.#awaitStart(this.#codex.ready);
    for (const prompt of await readPrompts(codex, sessionId)) replayed.addWhole(prompt);
    if (title) await codex.request("thread/name/set", { threadId: sessionId, name: title });
  }

  async #readThroughAcp(sessionId: string, title: string | undefined): Promise<void> {
    this.#running ??= this.#start();
    const { agent, ready } = this.#running;
    await this.#awaitStart(ready);
    const askedAt = Date.now();
    await Promise.all([
      createAcpRequester(agent.peer)(EXTENSIONS.session_read, { sessionId }),
      title && agent.peer.request(AGENT_METHODS.session_set_title, { sessionId, title }),
    ]);
    this.#bypassesAcp ||= Date.now() - askedAt > SERVICE_WAIT_MS;
  }

  async #awaitStart<Program>(starting: Promise<Program>): Promise<Program> {
    try {
      return await starting;
    } catch (error) {
      if (!isCodexDatabaseError(error)) throw error;
      this.#startFailure = new Error(
        `Codex cannot open its databases, and codex-bridge doctor names the way out: ${describeAcpError(error)}`,
      );
      throw this.#startFailure;
    }
  }

  #start(): VerifierAcp {
    // codex-acp lingers for two seconds after its input closes, but has nothing left to write, so it gets no grace.
    const agent = new AcpProcess(spawnAcp(this.#programs), { graceMs: 0 });
    const message = ({ id, method, params }: RpcMessage & { params?: unknown }): void => {
      const { sessionId, update } = fieldsOf(params);
      if (method === CLIENT_METHODS.session_update) this.#replays.get(sessionId)?.add(fieldsOf(update));
      else if (method && id !== undefined) agent.peer.decline(id);
    };
    void agent.run({ message, rejected: () => {} }).then(() => {
      if (this.#running?.agent === agent) this.#running = undefined;
    });
    agent.markInitializeSent();
    return { agent, ready: this.#initialize(agent) };
  }

  async #initialize({ peer }: AcpProcess): Promise<void> {
    const request = createAcpRequester(peer);
    const clientCapabilities = { auth: { _meta: { gateway: true } } };
    await request(AGENT_METHODS.initialize, { ...BARE_HANDSHAKE, clientCapabilities });
    if (this.#gateway) await request(this.#gateway.method, this.#gateway.params);
  }
}
