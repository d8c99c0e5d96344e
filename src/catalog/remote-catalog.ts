import { commandFor } from "../codex/locate.ts";
import type { Inspection } from "../migration/migrate.ts";
import type { Child } from "../process/child.ts";
import { entryPoint } from "../process/entry-points.ts";
import { startChild } from "../process/start-child.ts";
import { refusal } from "../protocol/refusal.ts";
import type { StatusResult } from "../protocol/schemas.ts";
import { Peer } from "../rpc/peer.ts";
import type { Places } from "../shared/places.ts";
import type { Catalog, Overview } from "./catalog.ts";
import type { Listing } from "./listing.ts";

/** The indexer exits when it has been idle this long, which gives back all the memory that a scan took. */
const LINGER_MS = 2000;
const EXIT_GRACE_MS = 200;

type Indexer = { child: Child; peer: Peer };

/** The catalog, worked out in a process of its own that runs only while there is work. */
export class RemoteCatalog implements Catalog {
  readonly #places: Places;
  readonly #env: NodeJS.ProcessEnv;
  #indexer: Indexer | undefined;
  #pending = 0;
  #linger: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(places: Places, env: NodeJS.ProcessEnv) {
    this.#places = places;
    this.#env = env;
  }

  status(): Promise<StatusResult> {
    return this.#call("status");
  }

  overview(withStatus: boolean): Promise<Overview & { status?: StatusResult }> {
    return this.#call("overview", withStatus);
  }

  earlyListing(): Promise<Listing> {
    return this.#call("earlyListing");
  }

  inspect(conversationId: string, isFresh: boolean): Promise<Inspection> {
    return this.#call("inspect", conversationId, isFresh);
  }

  countTurns(conversationId: string): Promise<number> {
    return this.#call("countTurns", conversationId);
  }

  search(words: string[]): Promise<string[]> {
    return this.#call("search", words);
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
    const child = startChild(commandFor(entryPoint("cached-start"), [entryPoint("indexer")]), {
      env: this.#env,
      graceMs: EXIT_GRACE_MS,
    });
    const peer = new Peer(child.stdout, child.stdin);
    peer.listen({ message: () => {}, rejected: () => {} }).catch(() => child.stop());
    peer.notify("start", this.#places);
    void child.ended.then((cause) => {
      if (this.#indexer?.child === child) this.#indexer = undefined;
      peer.fail(refusal("unavailable", `The bridge's indexer ${cause}`, { cause }));
    });
    return { child, peer };
  }

  /** Every request only reads or caches, so one whose indexer was killed is simply made again, once. */
  async #call<Result>(method: keyof Catalog, ...args: unknown[]): Promise<Result> {
    const send = (): [Indexer, Promise<unknown>] => {
      if (this.#isClosed) throw refusal("unavailable", "The bridge is shutting down.");
      this.#indexer ??= this.#start();
      return [this.#indexer, this.#indexer.peer.request(method, args)];
    };
    clearTimeout(this.#linger);
    const [indexer, answer] = send();
    this.#pending++;
    try {
      return (await answer.catch((error: unknown) =>
        this.#indexer === indexer ? Promise.reject(error) : send()[1],
      )) as Result;
    } finally {
      if (--this.#pending === 0) this.#linger = setTimeout(() => this.#release(), LINGER_MS).unref();
    }
  }
}
