import { type BirpcReturn, createBirpc } from "birpc";
import type { Child } from "../process/child.ts";
import { entryPoint } from "../process/entry-points.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Catalog } from "./catalog.ts";
import { type Agent, channelOver } from "./indexer-channel.ts";

/** The indexer is stopped once it has been idle this long, which gives back all the memory that a scan took. */
const LINGER_MS = 2000;
const EXIT_GRACE_MS = 200;

type Indexer = { child: Child; rpc: BirpcReturn<Record<string, (...args: unknown[]) => unknown>, Agent> };

/**
 * Forwards each call of `catalog`, by the method's name, to the indexer process, which runs only while there is work.
 */
export class RemoteCatalog {
  readonly catalog: Catalog;
  readonly #agent: Agent;
  readonly #env: NodeJS.ProcessEnv;
  #indexer: Indexer | undefined;
  #pendingCalls = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(agent: Agent, env: NodeJS.ProcessEnv) {
    this.#agent = agent;
    this.#env = env;
    this.catalog = new Proxy({} as Catalog, {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          this.#call(method, args),
    });
  }

  close(): Promise<void> | undefined {
    this.#isClosed = true;
    return this.#stopIndexer();
  }

  #stopIndexer(): Promise<void> | undefined {
    clearTimeout(this.#idleTimer);
    const indexer = this.#indexer;
    this.#indexer = undefined;
    return indexer?.child.stop();
  }

  #startIndexer(): Indexer {
    const flags = process.sourceMapsEnabled ? ["--enable-source-maps"] : [];
    const command = { file: process.execPath, args: [...flags, entryPoint("cached-start"), entryPoint("indexer")] };
    const child = startChild(command, { env: this.#env, graceMs: EXIT_GRACE_MS });
    const rpc: Indexer["rpc"] = createBirpc(
      this.#agent,
      channelOver(child.stdout.removeAllListeners("readable"), child.stdin),
    );
    void child.ended.then((cause) => {
      if (this.#indexer?.child === child) this.#indexer = undefined;
      void rpc.$rejectPendingCalls(({ reject }) =>
        reject(refusal("unavailable", `The bridge's indexer ${cause}`, { cause })),
      );
    });
    return { child, rpc };
  }

  #send(method: string, args: unknown[]): { indexer: Indexer; answer: Promise<unknown> } {
    if (this.#isClosed) throw refusal("unavailable", "The bridge is shutting down.");
    this.#indexer ??= this.#startIndexer();
    return { indexer: this.#indexer, answer: this.#indexer.rpc.$call(method, ...args) };
  }

  /** Every call is safe to repeat, so one whose indexer was killed is made once more, in a new indexer. */
  async #call(method: string, args: unknown[]): Promise<unknown> {
    clearTimeout(this.#idleTimer);
    const { indexer, answer } = this.#send(method, args);
    this.#pendingCalls++;
    try {
      return await answer;
    } catch (error) {
      const hasIndexerEnded = this.#indexer !== indexer;
      if (!hasIndexerEnded) throw error;
      return await this.#send(method, args).answer;
    } finally {
      if (--this.#pendingCalls === 0) this.#idleTimer = setTimeout(() => this.#stopIndexer(), LINGER_MS).unref();
    }
  }
}
