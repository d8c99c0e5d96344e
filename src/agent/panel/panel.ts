import * as z from "zod";
import { EVERY_OLD_CHAT, HOSTS_ONLY, type Reach } from "../../operations/catalog.ts";
import { messageOf } from "../../rpc/errors.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { parseParams } from "../../rpc/params.ts";
import type { Bridge } from "../bridge.ts";
import type { Call } from "../call.ts";
import { readPanelConsent, storePanelConsent } from "./consent.ts";
import { PanelContents } from "./contents.ts";
import { CORDIS } from "./cordis.ts";
import { PLUG_IN_CODE, PLUG_IN_ID, PLUG_IN_VERSION } from "./plug-in.ts";

const NAME = "Old Codex chats";
const PURPOSE = "A panel that shows and migrates them";
const IDS = { agentId: "codex-bridge", pluginId: PLUG_IN_ID };
const RUN = { pluginRunId: `${PLUG_IN_ID}-run` };
const QUESTION_ID = `${PLUG_IN_ID}-consent`;
const NOT_ALLOWED = { ok: false, code: "not_running", message: "The panel has not been allowed to run." };

const invocation = z.object({
  method: z.enum(["snapshot", "migrate"]),
  args: z.object({ sessionId: z.string().nullable().default(null), typed: z.string().default("") }).nullish(),
});

/** `waiting` lasts until there is an old conversation to show. */
type PanelPhase = "unready" | "waiting" | "asking" | "running" | "off";

/**
 * The bridge's plug-in in Martty: when it runs, and the answers to its calls. Nothing here touches a session's turn.
 */
export class Panel {
  readonly #bridge: Bridge;
  readonly #contents: PanelContents;
  /** Whether the agent behind the bridge has plug-ins too. It then gets every call that does not name this panel. */
  readonly #isShared: boolean;
  #phase: PanelPhase = "unready";

  constructor(bridge: Bridge, isShared: boolean) {
    this.#bridge = bridge;
    this.#isShared = isShared;
    this.#contents = new PanelContents(bridge);
    bridge.index.on("updated", () => this.#inBackground(this.#offerIfAny(HOSTS_ONLY)));
  }

  /** Answers a call if it is the panel's, and returns whether it was. */
  take(call: Call): boolean {
    const { method, params } = call;
    if (method === CORDIS.sync && this.#phase === "unready") this.#inBackground(this.#begin());
    const isOwn = params.pluginId === PLUG_IN_ID || params.requestId === QUESTION_ID;
    const answer = isOwn ? this.#findOwnHandler(call) : this.#findGeneralHandler(method);
    if (answer) this.#bridge.client.handle(call, ({ signal }) => answer(signal));
    return answer !== undefined;
  }

  #findGeneralHandler(method: string): (() => unknown) | undefined {
    if (this.#isShared) return undefined;
    if (method === CORDIS.sync) return () => ({});
    if (method === CORDIS.list) return () => [this.#describePlugIn()];
    return method === CORDIS.listInstalled ? () => ({ entries: [] }) : undefined;
  }

  #findOwnHandler({ method, params }: Call): ((signal: AbortSignal) => unknown) | undefined {
    switch (method) {
      case CORDIS.allowed:
        return () => this.#allow(params);
      case CORDIS.code:
        return () => (this.#phase === "running" ? { code: PLUG_IN_CODE } : NOT_ALLOWED);
      case CORDIS.answered:
      case CORDIS.ran:
        return () => this.#noteResolution(fieldsOf(params.resolution));
      case CORDIS.invoke:
        return (signal) => this.#invoke(params, signal);
      case CORDIS.start:
        return () => this.#switchOn();
      case CORDIS.stop:
        return () => this.#switchOff();
      default:
        return undefined;
    }
  }

  async #begin(): Promise<void> {
    this.#phase = (await readPanelConsent(this.#bridge.store)) === false ? "off" : "waiting";
    await this.#offerIfAny(HOSTS_ONLY);
    await this.#offerIfAny(EVERY_OLD_CHAT);
  }

  async #offerIfAny(reach: Reach): Promise<void> {
    const { catalog, store } = this.#bridge;
    if (this.#phase !== "waiting") return;
    await catalog.refresh("changes", { reach });
    if (!(await catalog.hasOldConversations())) return;
    const isAllowed = await readPanelConsent(store);
    // Another call of this method may have made the offer while this one waited.
    if (this.#phase !== "waiting") return;
    if (isAllowed === undefined) this.#ask();
    else if (isAllowed) this.#run();
    else this.#phase = "off";
  }

  #ask(): void {
    this.#phase = "asking";
    const question = { requestId: QUESTION_ID, name: NAME, purpose: PURPOSE, requiresApproval: true };
    this.#notify(CORDIS.ask, { ...question, packageId: PLUG_IN_VERSION, mode: "run" });
  }

  #run(): void {
    this.#phase = "running";
    this.#notify(CORDIS.run, { ...RUN, hasClientHalf: true });
  }

  async #allow({ approveFutureVersions }: Fields): Promise<Fields> {
    this.#phase = "running";
    await storePanelConsent(this.#bridge.store, approveFutureVersions === true ? "every version" : "this version");
    return { ok: true, ...RUN };
  }

  async #noteResolution({ ok, reason, message }: Fields): Promise<void> {
    if (ok === true) return this.#inBackground(this.#contents.readHostless());
    this.#phase = "off";
    if (reason === "rejected") await storePanelConsent(this.#bridge.store, "no");
    else this.#bridge.log.warn(`Martty could not run the panel: ${String(message ?? reason)}`);
  }

  async #invoke(params: Fields, signal: AbortSignal): Promise<Fields> {
    if (this.#phase !== "running") return NOT_ALLOWED;
    try {
      const { method, args } = parseParams(invocation, params);
      const sessionId = args?.sessionId ?? null;
      if (method === "migrate") await this.#contents.migrate(sessionId, args?.typed ?? "", signal);
      return { ok: true, value: await this.#contents.snapshot(sessionId) };
    } catch (error) {
      this.#bridge.log.stack("A call from the panel", error);
      return { ok: false, code: "failed", message: messageOf(error) };
    }
  }

  async #switchOn(): Promise<Fields> {
    if (!(await readPanelConsent(this.#bridge.store))) await storePanelConsent(this.#bridge.store, "this version");
    this.#run();
    return { ok: true };
  }

  async #switchOff(): Promise<Fields> {
    this.#phase = "off";
    this.#notify(CORDIS.retract, {});
    await storePanelConsent(this.#bridge.store, "no");
    return { ok: true };
  }

  #describePlugIn(): Fields {
    const question = { status: "awaiting-approval", requiresApproval: true, approvalRequestId: QUESTION_ID };
    return {
      ...IDS,
      packages: [{ packageId: PLUG_IN_VERSION, name: NAME }],
      ...(this.#phase === "running" && { activeRun: { ...RUN, packageId: PLUG_IN_VERSION } }),
      ...(this.#phase === "asking" && { latestRun: question }),
    };
  }

  #notify(method: string, params: Fields): void {
    this.#bridge.client.send({ method, params: { ...IDS, ...params } });
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.#bridge.log.info(`The panel is not up to date: ${messageOf(error)}`));
  }
}
