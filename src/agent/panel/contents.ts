import { isEqual } from "es-toolkit";
import pLimit, { type LimitFunction } from "p-limit";
import { findConversationById } from "../../conversations/find-by-id.ts";
import { describeFidelity } from "../../migration/describe-migration.ts";
import { EVERY_OLD_CHAT, HOSTS_ONLY, type NearbyConversations, reachForOldChatId } from "../../operations/catalog.ts";
import { findIdMeant } from "../../operations/find-by-typed-name.ts";
import { lookUpNames } from "../../operations/look-at-catalog.ts";
import { messageOf } from "../../rpc/errors.ts";
import { toPreservedId } from "../../shared/ids.ts";
import type { Bridge } from "../bridge.ts";
import { migrateInAgent } from "../session/change-route.ts";
import {
  clipPanelTitle,
  drawPanel,
  findOfferedChat,
  LISTED_CHATS,
  type PanelDrawing,
  type PanelMigrationStatus,
} from "./drawing.ts";

/** How long the dock tells of a migration before it offers the next. */
const OUTCOME_SHOWN_MS = { ok: 4000, err: 15_000 };
/**
 * Blocked chats are read again after this long, because a blocker can go with no change to any watched file, as when
 * another program exits.
 */
const BLOCKED_LOOK_MS = 10_000;

type PanelSnapshot = PanelDrawing & { rev: number };

/** The folder and the conversation that the user has open. */
type PanelViewpoint = { cwd: string; openId: string | undefined; isOriginal: boolean };
type PanelChats = { viewpoint: PanelViewpoint; nearby: NearbyConversations; expiresAt: number };

/** What the panel shows. It is polled every second, and asks the index only after a change. */
export class PanelContents {
  readonly #bridge: Bridge;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  /** Counts the events after which the index has to be asked again. */
  #changes = 0;
  #reading: (PanelChats & { changes: number }) | undefined;
  #migrationStatus: (PanelMigrationStatus & { shownUntil: number }) | undefined;
  #last: PanelSnapshot = { rev: 0, rail: [], dock: [] };

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    bridge.index.on("updated", () => this.#changes++);
  }

  /**
   * Indexes the chats that have no host. That is done after the hosts' chats, because there may be tens of thousands.
   */
  async readHostless(): Promise<void> {
    await this.#bridge.catalog.refresh("changes", { reach: EVERY_OLD_CHAT });
    this.#changes++;
  }

  /** Draws the panel. Snapshots are made one at a time, so that a higher `rev` is always newer. */
  snapshot(sessionId: string | null): Promise<PanelSnapshot> {
    return this.#oneAtATime(async () => {
      const { nearby, viewpoint } = await this.#read(sessionId);
      const migrationStatus =
        this.#migrationStatus && Date.now() < this.#migrationStatus.shownUntil ? this.#migrationStatus : undefined;
      const drawing = drawPanel({ ...nearby, isOriginal: viewpoint.isOriginal, migrationStatus });
      const { rev, ...drawn } = this.#last;
      if (!isEqual(drawing, drawn)) this.#last = { ...drawing, rev: rev + 1 };
      return this.#last;
    });
  }

  /** Migrates the typed conversation, or else the one that the dock offers. A failure is shown, and not thrown. */
  async migrate(sessionId: string | null, typed: string, signal: AbortSignal): Promise<void> {
    if (this.#migrationStatus?.state === "running") return;
    this.#show({ state: "running", text: "Migrating…" });
    try {
      this.#show({ state: "ok", text: await this.#migrateNamed(sessionId, typed.trim(), signal) });
    } catch (error) {
      this.#show({ state: "err", text: messageOf(error) });
    }
    this.#changes++;
    await this.#bridge.index.publish();
  }

  async #migrateNamed(sessionId: string | null, typed: string, signal: AbortSignal): Promise<string> {
    const bridge = this.#bridge;
    const id = typed && (await findIdMeant(bridge, typed));
    const named = id
      ? findConversationById(await lookUpNames(bridge.catalog, reachForOldChatId(id)), id)
      : findOfferedChat((await this.#read(sessionId)).nearby);
    if (!named) throw new Error("No chat here is ready to migrate. Send /legacy to see them all.");
    const migration = await migrateInAgent({ services: bridge, signal }, named.conversationId, {});
    return `Migrated (${describeFidelity(migration)}): ${clipPanelTitle(named)}`;
  }

  #show(migrationStatus: PanelMigrationStatus): void {
    const shownFor =
      migrationStatus.state === "running" ? Number.POSITIVE_INFINITY : OUTCOME_SHOWN_MS[migrationStatus.state];
    this.#migrationStatus = { ...migrationStatus, shownUntil: Date.now() + shownFor };
  }

  #viewpointOf(sessionId: string | null): PanelViewpoint {
    const state = sessionId === null ? undefined : this.#bridge.threads.find(sessionId)?.state;
    // Martty starts its agent in the workspace, before it has a session.
    const cwd = typeof state?.params.cwd === "string" ? state.params.cwd : process.cwd();
    if (!state || !("route" in state)) return { cwd, openId: undefined, isOriginal: false };
    const { route } = state;
    const openId = route.lane === "legacy" ? route.conversationId : (route.conversationId ?? route.nativeId);
    return { cwd, openId, isOriginal: route.ownerId === toPreservedId(openId) };
  }

  async #read(sessionId: string | null): Promise<PanelChats> {
    const viewpoint = this.#viewpointOf(sessionId);
    const known = this.#reading;
    const changes = this.#changes;
    if (known?.changes === changes && Date.now() < known.expiresAt && isEqual(known.viewpoint, viewpoint)) return known;

    const { cwd, openId } = viewpoint;
    const reach = openId === undefined ? HOSTS_ONLY : reachForOldChatId(openId);
    await this.#bridge.catalog.refresh("changes", { reach });
    const nearby = await this.#bridge.catalog.readNearby({ cwd, openId, length: LISTED_CHATS });
    const isAnyBlocked = [nearby.open, ...nearby.others].some((each) => each?.blockers.length);
    const expiresAt = isAnyBlocked ? Date.now() + BLOCKED_LOOK_MS : Number.POSITIVE_INFINITY;
    this.#reading = { viewpoint, nearby, expiresAt, changes };
    return this.#reading;
  }
}
