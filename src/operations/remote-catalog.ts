import { type BirpcReturn, createBirpc } from "birpc";
import type { Child } from "../process/child.ts";
import { entryPointPath } from "../process/entry-points.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Catalog } from "./catalog.ts";
import { type AgentForIndexer, createIndexerChannel } from "./indexer-channel.ts";

/** The indexer is stopped once it has been idle this long, which gives back all the memory that a scan took. */
const LINGER_MS = 2000;
const EXIT_GRACE_MS = 200;

type IndexerConnection = {
  child: Child;
  rpc: BirpcReturn<Record<string, (...args: unknown[]) => unknown>, AgentForIndexer>;
};

/**
 * Forwards each call of `catalog`, by the method's name, to the indexer process, which runs only while there is work.
 */
export class RemoteCatalog {
  readonly catalog: Catalog;
  readonly #agent: AgentForIndexer;
  readonly #env: NodeJS.ProcessEnv;
  #indexer: IndexerConnection | undefined;
  #pendingCalls = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(agent: AgentForIndexer, env: NodeJS.ProcessEnv) {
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

  #startIndexer(): IndexerConnection {
    const flags = process.sourceMapsEnabled ? ["--enable-source-maps"] : [];
    const command = {
      file: process.execPath,
      args: [...flags, entryPointPath("cached-start"), entryPointPath("indexer")],
    };
    const child = startChild(command, { env: this.#env, graceMs: EXIT_GRACE_MS });
    const rpc: IndexerConnection["rpc"] = createBirpc(
      this.#agent,
      createIndexerChannel(child.stdout.removeAllListeners("readable"), child.stdin),
    );
    void child.ended.then((cause) => {
      if (this.#indexer?.child === child) this.#indexer = undefined;
      void rpc.$rejectPendingCalls(({ reject }) =>
        reject(refusal("unavailable", `The bridge's indexer ${cause}`, { cause })),
      );
    });
    return { child, rpc };
  }

  #send(method: string, args: unknown[]): { indexer: IndexerConnection; answer: Promise<unknown> } {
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
