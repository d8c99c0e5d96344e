import { type BirpcReturn, createBirpc } from "birpc";
import type { Child } from "../process/child.ts";
import { entryPoint } from "../process/entry-points.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Catalog } from "./catalog.ts";
import { channelOver } from "./indexer-channel.ts";
import type { Agent } from "./indexer-process.ts";

/** The indexer exits when it has been idle this long, which gives back all the memory that a scan took. */
const LINGER_MS = 2000;
const EXIT_GRACE_MS = 200;

type Indexer = { child: Child; rpc: BirpcReturn<Record<string, (...args: unknown[]) => unknown>, Agent> };

/** Works the catalog out in a process of its own, which runs only while there is work. */
export class RemoteCatalog {
  readonly catalog: Catalog;
  readonly #agent: Agent;
  readonly #env: NodeJS.ProcessEnv;
  #indexer: Indexer | undefined;
  #pending = 0;
  #linger: NodeJS.Timeout | undefined;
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
    return this.#release();
  }

  #release(): Promise<void> | undefined {
    clearTimeout(this.#linger);
    const indexer = this.#indexer;
    this.#indexer = undefined;
    return indexer?.child.stop();
  }

  #start(): Indexer {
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

  /** Every request only reads or caches, so one whose indexer was killed is simply made again, once. */
  async #call(method: string, args: unknown[]): Promise<unknown> {
    const send = (): [Indexer, Promise<unknown>] => {
      if (this.#isClosed) throw refusal("unavailable", "The bridge is shutting down.");
      this.#indexer ??= this.#start();
      return [this.#indexer, this.#indexer.rpc.$call(method, ...args)];
    };
    clearTimeout(this.#linger);
    const [indexer, answer] = send();
    this.#pending++;
    try {
      return await answer.catch((error: unknown) => (this.#indexer === indexer ? Promise.reject(error) : send()[1]));
    } finally {
      if (--this.#pending === 0) this.#linger = setTimeout(() => this.#release(), LINGER_MS).unref();
    }
  }
}
