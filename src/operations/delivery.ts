// Adds migrated conversations to a host's own list: each is checked before it is migrated, and all are written at once.
import { existsSync } from "node:fs";
import { memoize } from "es-toolkit";
import { readSessionConfig, type SessionConfig } from "../codex/session-config.ts";
import type { Inspection } from "../conversations/inspection.ts";
import { wholeHistory } from "../conversations/whole-history.ts";
import type { MigrationOptions } from "../migration/plan.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Migration } from "../protocol/schemas.ts";
import type { Destination, NewChat, StoreView } from "../sources/destination.ts";
import { hostNamed, storesOf } from "../sources/hosts.ts";
import { withLock } from "../store/file-lock.ts";
import { amendMigration } from "../store/migrations.ts";
import { rememberedSources } from "../store/sources.ts";
import { modeInHost } from "./host-mode.ts";
import { foresee, type Means, migrateConversation } from "./migrate.ts";
import { permissionsOf } from "./permissions.ts";
import type { Services } from "./services.ts";

/** What was, or in a dry run would be, added to one store. */
export type Receipt = { appName: string; store: string; chats: Added[]; backup?: string };
type Added = Pick<NewChat, "chatId" | "title" | "mode"> & { conversationId: string; turns: number };

type Queued = { store: string; conversationId: string; chat: NewChat };

export class HostDelivery {
  readonly #services: Services & { readConfig: (cwd: string) => Promise<SessionConfig> };
  readonly #host: string;
  readonly #destination: Destination;
  readonly #views = new Map<string, StoreView>();
  readonly #queue: Queued[] = [];
  readonly #requireClosed: (store: string) => Promise<void>;

  private constructor(services: Services, host: string, destination: Destination) {
    const { places, programs, store, catalog } = services;
    const readConfig = memoize((cwd: string) => readSessionConfig(programs, cwd));
    this.#services = { places, programs, store, catalog, readConfig };
    this.#host = host;
    this.#destination = destination;
    this.#requireClosed = memoize((path: string) => {
      // A reader of this process would itself keep the store from being locked.
      this.#closeView(path);
      return destination.requireClosed(path);
    });
  }

  /** Undefined if `into` names no host. */
  static async to(services: Services, into: string | null | undefined): Promise<HostDelivery | undefined> {
    const destination = into ? await hostNamed(into)?.destination?.() : undefined;
    return into && destination ? new HostDelivery(services, into, destination) : undefined;
  }

  /** The conversations whose chats the next `commit` adds. */
  get waitingIds(): string[] {
    return this.#queue.map(({ conversationId }) => conversationId);
  }

  /** Migrates a conversation, unless its chat could not be added, and notes the chat for `commit`. */
  async migrate(conversationId: string, given: MigrationOptions, means: Means): Promise<Migration> {
    const options = { ...given, needsPlainFile: true };
    const { inspection, record } = await foresee(this.#services, conversationId, options);
    const store = await this.#storeFor(inspection);
    const view = await this.#viewOf(store);
    view.requireKnownSchema();
    const earlier = record.delivery?.chatId;
    if (earlier && view.stateOf(earlier) !== "absent") {
      const migration = await migrateConversation(this.#services, conversationId, given, means);
      return this.#alreadyThere(migration, store, earlier, options);
    }

    const { appName } = this.#destination;
    const permissions = await permissionsOf(this.#services, record, options.mode);
    const config = await this.#services.readConfig(record.cwd);
    const mode = modeInHost({ permissions, config, view, appName, title: inspection.conversation.title });
    if (!options.dryRun) await this.#requireClosed(store);
    const migration = await migrateConversation(this.#services, conversationId, options, means);
    const current = await this.#viewOf(store);
    const chatId = current.chatIdFor(conversationId, migration.sessionId);
    if (current.stateOf(chatId) !== "absent") return this.#alreadyThere(migration, store, chatId, options);

    const chat = await this.#chatOf(inspection, { chatId, sessionId: migration.sessionId, cwd: record.cwd, mode });
    this.#queue.push({ store, conversationId, chat });
    return { ...migration, hostConversationId: chatId, ...(options.dryRun && { dryRun: true }) };
  }

  /** One backup and one transaction for each store. */
  async commit(isDryRun: boolean): Promise<Receipt[]> {
    this.close();
    const receipts: Receipt[] = [];
    for (const [store, queued] of Map.groupBy(this.#queue.splice(0), (each) => each.store)) {
      const chats = queued.map(({ conversationId, chat: { chatId, title, mode, turns } }) => ({
        conversationId,
        chatId,
        title,
        mode,
        turns: turns.length,
      }));
      const write = (): Promise<string> => this.#write(store, queued);
      const backup = isDryRun ? undefined : await withLock(this.#services.places.stateFolder, "migrate", write);
      receipts.push({ appName: this.#destination.appName, store, chats, backup });
    }
    return receipts;
  }

  close(): void {
    for (const store of [...this.#views.keys()]) this.#closeView(store);
  }

  async #write(store: string, queued: Queued[]): Promise<string> {
    const noted = queued.map(({ conversationId, chat }) => ({ conversationId, chatId: chat.chatId }));
    await this.#note(store, noted, false);
    const backup = await this.#destination.write(store, { add: queued.map(({ chat }) => chat), remove: [] });
    await this.#note(store, noted, true);
    return backup;
  }

  #note(store: string, chats: { conversationId: string; chatId: string }[], isWritten: boolean): Promise<void> {
    return this.#services.store.decide((sql) => {
      for (const { conversationId, chatId } of chats) {
        amendMigration(sql, conversationId, { delivery: { host: this.#host, store, chatId, isWritten } });
      }
    });
  }

  /** A run that was killed may have written it without noting so. */
  async #alreadyThere(
    migration: Migration,
    store: string,
    chatId: string,
    { dryRun }: MigrationOptions,
  ): Promise<Migration> {
    const { conversationId, hostConversationId } = migration;
    if (hostConversationId !== chatId && !dryRun) await this.#note(store, [{ conversationId, chatId }], true);
    return { ...migration, hostConversationId: chatId };
  }

  async #chatOf(
    inspection: Inspection,
    facts: Pick<NewChat, "chatId" | "sessionId" | "cwd" | "mode">,
  ): Promise<NewChat> {
    const { host, conversation } = inspection;
    const { store, places } = this.#services;
    return {
      ...facts,
      besideId: host.source === this.#host ? host.sourceId : undefined,
      title: conversation.title,
      createdAt: host.createdAt ?? Date.parse(conversation.updatedAt),
      opening: host.opening,
      turns: await wholeHistory(inspection, store, places),
      legacyTurns: host.turns.length,
    };
  }

  /** The live store that holds the old chat, or else the likeliest one. */
  async #storeFor({ host }: Inspection): Promise<string> {
    const { places, store } = this.#services;
    const all = storesOf(places.machine, await store.read(rememberedSources));
    const paths = all.filter((each) => each.host.name === this.#host && existsSync(each.path)).map(({ path }) => path);
    const live = this.#destination.liveStores(paths);
    for (const path of live.length > 1 && host.source === this.#host ? live : []) {
      if ((await this.#viewOf(path)).holds(host.sourceId)) return path;
    }
    if (live[0]) return live[0];
    const { appName } = this.#destination;
    const message = `No database of ${appName} was found. Start ${appName} once, or name its folder with: codex-bridge import FOLDER`;
    throw refusal("unavailable", message);
  }

  async #viewOf(store: string): Promise<StoreView> {
    const view = this.#views.get(store) ?? (await this.#destination.view(store, this.#services.places.stateFolder));
    this.#views.set(store, view);
    return view;
  }

  #closeView(store: string): void {
    this.#views.get(store)?.close();
    this.#views.delete(store);
  }
}
