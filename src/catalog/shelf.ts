import type { HostConversation, Problem } from "../shared/conversation.ts";
import { shortHash } from "../shared/ids.ts";
import { type Outline, outlineOf } from "../shared/outline.ts";
import type { Places } from "../shared/places.ts";
import type { Origin } from "../sources/origin.ts";
import { originsOf } from "../sources/origins.ts";
import { keepConversation, keptConversations } from "../store/conversations.ts";
import type { ConversationRow, IndexCache } from "../store/index-cache.ts";
import type { Store } from "../store/store.ts";
import type { Ledger } from "./ledger.ts";

const KEPT = "kept";

type OriginState = { stamp: string | null; problems: Problem[] };
export type Shelved = { outline: Outline; origin: string; digest: string };

/** The conversations of every source, read again only when a source has changed. */
export class Shelf {
  problems: Problem[] = [];
  watchPaths: string[] = [];
  conversations = new Map<string, Shelved>();
  readonly #places: Places;
  readonly #store: Store;
  readonly #cache: IndexCache;

  constructor(places: Places, store: Store, cache: IndexCache) {
    this.#places = places;
    this.#store = store;
    this.#cache = cache;
  }

  async refresh(ledger: Ledger): Promise<void> {
    const readKept: Origin["read"] = async () => ({
      found: (await this.#store.read(keptConversations)).map((conversation) => ({ conversation, path: KEPT })),
      problems: [],
    });
    const origins = originsOf(ledger.sources, [this.#places.aionui], this.#places.stateFolder);
    const all = [...origins, { name: KEPT, stamp: ledger.keptStamp, watchPaths: [], read: readKept }];
    const problems: Problem[] = [];
    for (const origin of all) problems.push(...(await this.#sync(origin)));
    this.problems = problems;
    this.watchPaths = origins.flatMap((origin) => origin.watchPaths);
    await this.#choose(new Set(all.map((origin) => origin.name)));
  }

  host({ origin, outline }: Shelved): HostConversation {
    const json = this.#cache.conversationJson(origin, outline.conversationId);
    if (json === undefined) throw new Error(`${outline.conversationId} has just been removed from its source.`);
    return JSON.parse(json) as HostConversation;
  }

  async #sync({ name, stamp, read }: Origin): Promise<Problem[]> {
    const known = JSON.parse(this.#cache.originState(name) ?? "null") as OriginState | null;
    if (stamp !== null && known?.stamp === stamp) return known.problems;
    const contents = await read();
    const before = new Map(this.#cache.conversationDigests(name).map((row) => [row.id, row]));
    const changed: ConversationRow[] = [];
    for (const { conversation, path } of contents.found) {
      const [id, json] = [conversation.conversationId, JSON.stringify(conversation)];
      const row = { origin: name, id, path, json, digest: shortHash(json, 16) };
      if (before.get(id)?.digest !== row.digest) {
        changed.push({ ...row, outline: JSON.stringify(outlineOf(conversation)) });
      }
      before.delete(id);
    }
    const unread = new Set(contents.problems.filter((problem) => problem.isUnread).map((problem) => problem.path));
    const removed = [...before.values()].filter((row) => !unread.has(row.path)).map((row) => row.id);
    const problems = contents.problems.map(({ path, message }) => ({ path, message }));
    // A failure may pass without the file changing, as a lock does.
    const state: OriginState = { stamp: unread.size > 0 ? null : stamp, problems };
    this.#cache.replaceConversations(name, changed, removed, JSON.stringify(state));
    return problems;
  }

  /** The source is preferred to the kept copy, which follows it, unless the source has lost turns. */
  async #choose(origins: Set<string>): Promise<void> {
    const rows = this.#cache.conversationRows().filter((row) => origins.has(row.origin));
    const conversations = new Map<string, Shelved>();
    const outdated: Shelved[] = [];
    for (const [id, copies] of Map.groupBy(rows, (row) => row.id)) {
      const shelved = copies.map(({ origin, digest, outline }) => ({
        origin,
        digest,
        outline: JSON.parse(outline) as Outline,
      }));
      const kept = shelved.find(({ origin }) => origin === KEPT);
      const live = shelved.find(
        ({ origin, outline }) => origin !== KEPT && outline.turns.length >= (kept?.outline.turns.length ?? 0),
      );
      if (kept && live && kept.digest !== live.digest) outdated.push(live);
      conversations.set(id, (live ?? kept) as Shelved);
    }
    this.conversations = conversations;
    if (outdated.length === 0) return;
    const hosts = outdated.map((shelved) => this.host(shelved));
    await this.#store
      .write((sql) => {
        for (const host of hosts) keepConversation(sql, host);
      })
      .catch((error: Error) => this.problems.push({ path: this.#store.path, message: error.message }));
  }
}
