import { CORDIS } from "../../src/agent/panel/cordis.ts";
import { until } from "./processes.ts";

export const OFFERS_CORDIS = { _meta: { dsh: { cordis: { protocol: 0 } } } };

const AsyncFunction = (async () => {}).constructor;

export function cordisMessagesOf(agent) {
  return agent.messages.filter(({ method }) => method?.startsWith("_dsh/"));
}

/** Martty's side of Cordis. It runs the code that the agent hands it, and keeps what that draws. */
export class Martty {
  slots = {};
  commands = {};
  revs = [];
  sessionId;
  #poll;

  constructor(bridge) {
    this.bridge = bridge;
  }

  static async start(world, options) {
    const martty = new Martty(await world.start({ capabilities: OFFERS_CORDIS, ...options }));
    await martty.bridge.request(CORDIS.sync, { providers: [] });
    martty.sessionId = await martty.bridge.newSession();
    return martty;
  }

  async heard(method, from) {
    return (await this.bridge.waitFor((message) => message.method === method, from)).params;
  }

  async allow() {
    const { requestId, agentId, pluginId } = await this.heard(CORDIS.ask);
    const allowed = { agentId, pluginId, requestId, approveFutureVersions: false };
    const { pluginRunId } = await this.bridge.request(CORDIS.allowed, allowed);
    await this.mount({ agentId, pluginId, pluginRunId });
    await this.bridge.request(CORDIS.answered, { requestId, resolution: { ok: true, pluginRunId } });
  }

  async reject() {
    const { requestId } = await this.heard(CORDIS.ask);
    await this.bridge.request(CORDIS.answered, { requestId, resolution: { ok: false, reason: "rejected" } });
  }

  async mount(run) {
    const { code } = await this.bridge.request(CORDIS.code, run);
    const call = async (method, args) => {
      const { ok, value, message } = await this.bridge.request(CORDIS.invoke, { ...run, method, args });
      if (!ok) throw new Error(message);
      this.revs.push(value.rev);
      return value;
    };
    const plugIn = await new AsyncFunction("host", code)({ call });
    plugIn.apply({
      tuiSlots: { register: ({ name }) => ({ update: (nodes) => Object.assign(this.slots, { [name]: nodes }) }) },
      tuiCommands: { register: ({ name }, handler) => Object.assign(this.commands, { [name]: handler }) },
      acpSessionStatus: { current: () => ({ session: { sessionId: this.sessionId } }) },
      interval: (poll) => {
        this.#poll = poll;
      },
    });
  }

  async resume(sessionId) {
    await this.bridge.open(sessionId);
    this.sessionId = sessionId;
  }

  get rail() {
    const nodes = this.slots["chrome.right"] ?? [];
    return nodes.map(({ text, title, body }) => text ?? `${title}\n${body}`).join("\n");
  }

  get dock() {
    return this.slots["conversation.input.dock"]?.[0];
  }

  async waitFor(text) {
    await until(async () => {
      await this.#poll();
      return `${this.rail}\n${this.dock?.title}`.includes(text);
    }).catch(() => {
      throw new Error(`The panel never showed "${text}":\n${this.rail}`);
    });
  }

  click() {
    const { name, args } = this.dock.action;
    return this.commands[name](args);
  }
}
