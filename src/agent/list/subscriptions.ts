import type { SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { difference, isEqual, union } from "es-toolkit";
import type { Listing } from "../../conversations/listing.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { loadWorkspaceMatcher } from "../../shared/find-workspace.ts";
import { ANSWERED, type Call } from "../call.ts";
import type { LiveIndex } from "../live-index.ts";
import { listChanges } from "../messages.ts";
import type { ListServices } from "./list-services.ts";
import { isRowInWorkspace, toSessionInfo, translateUpstreamRows, tryReadListing } from "./rows.ts";

type SubscriptionServices = ListServices & { index: Pick<LiveIndex, "on"> };

/** `rows` and `unlisted` are as the client last heard them. */
type Subscription = { isHere: (folder: string) => boolean; rows: Map<string, SessionInfo>; unlisted: string[] };

/**
 * Serves the client's subscriptions to the list of sessions. codex-acp reports changes to its own rows, and this class
 * those to the conversations' rows.
 */
export class ListSubscriptions {
  readonly #services: SubscriptionServices;
  readonly #subscriptions = new Map<string, Subscription>();
  #listing: Listing | undefined;

  constructor(services: SubscriptionServices) {
    this.#services = services;
    services.index.on("updated", () => void this.#refresh());
    services.threads.on("change", () => this.#sendChanges());
  }

  async subscribe(call: Call): Promise<typeof ANSWERED> {
    const isHere = await loadWorkspaceMatcher(String(call.params.cwd));
    this.#listing = await tryReadListing(this.#services, "last");
    this.#services.upstream.forward(call, ({ result }) => {
      const { subscriptionId } = fieldsOf(result);
      if (typeof subscriptionId === "string") this.#subscriptions.set(subscriptionId, this.#buildSubscription(isHere));
      return undefined;
    });
    return ANSWERED;
  }

  unsubscribe(call: Call): void {
    this.#subscriptions.delete(String(call.params.subscriptionId));
    this.#services.upstream.forward(call);
  }

  /** Returns codex-acp's changes as the client is to get them, or undefined if nothing is left of them. */
  translate(changes: Fields): Fields | undefined {
    const listing = this.#listing;
    if (!listing || !Array.isArray(changes.sessions)) return changes;
    const sessions = translateUpstreamRows(changes.sessions, listing);
    const removed = Array.isArray(changes.removed)
      ? changes.removed.map((id) => listing.replacedThreads[id] ?? id)
      : [];
    return sessions.length + removed.length > 0 ? { ...changes, sessions, removed } : undefined;
  }

  async #refresh(): Promise<void> {
    if (this.#subscriptions.size === 0) return;
    this.#listing = (await tryReadListing(this.#services, "asItIs")) ?? this.#listing;
    this.#sendChanges();
  }

  #buildSubscription(isHere: Subscription["isHere"]): Subscription {
    const listing = this.#listing;
    const here = listing?.rows.filter((row) => isRowInWorkspace(isHere, row)) ?? [];
    const rows = new Map(here.map((row) => [row.sessionId, toSessionInfo(this.#services, row)]));
    return { isHere, rows, unlisted: listing?.unlisted ?? [] };
  }

  #sendChanges(): void {
    for (const [id, before] of this.#subscriptions) {
      const now = this.#buildSubscription(before.isHere);
      const changed = [...now.rows.values()].filter((row) => !isEqual(row, before.rows.get(row.sessionId)));
      const mayBeGone = union([...before.rows.keys()], difference(now.unlisted, before.unlisted));
      const gone = mayBeGone.filter((rowId) => !now.rows.has(rowId));
      this.#subscriptions.set(id, now);
      if (changed.length + gone.length > 0) this.#services.client.send(listChanges(id, changed, gone));
    }
  }
}
