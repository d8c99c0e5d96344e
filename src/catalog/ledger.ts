import type { Source } from "../shared/places.ts";
import { confirmations, keptStamp, rememberedSources } from "../store/conversations.ts";
import { allMigrations, type LinkEnd, type MigrationRecord, openAttempts } from "../store/migrations.ts";
import { chosenTitles, type Hiding, hiddenRows, threadsByStandIn } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";
import { allTurns, type BridgeTurn } from "../store/turns.ts";

/** All that the user has decided or done in the bridge, as of one moment. */
export class Ledger {
  readonly sources: Source[];
  readonly keptStamp: string;
  readonly migrations: MigrationRecord[];
  readonly hidden: Map<string, Hiding>;
  readonly standIns: Record<string, string>;
  readonly titles: Map<string, string>;
  /** Stitched sessions that are not recorded yet, and may never be. */
  readonly drafts: string[];
  readonly capturedIds: Set<string>;
  /** Where each session ended that a migration took over. What came later is not a legacy turn. */
  readonly takeoverEnds = new Map<string, LinkEnd>();
  readonly #takenBy = new Map<string, string>();
  readonly #turns: Map<string, BridgeTurn[]>;
  readonly #migrations: Map<string, MigrationRecord[]>;
  readonly #confirmations: Map<string, { nativeId: string }[]>;

  constructor(sql: Statements) {
    const turns = allTurns(sql);
    this.sources = rememberedSources(sql);
    this.keptStamp = keptStamp(sql);
    this.migrations = allMigrations(sql);
    this.hidden = hiddenRows(sql);
    this.standIns = threadsByStandIn(sql);
    this.titles = chosenTitles(sql);
    this.drafts = openAttempts(sql).flatMap(({ path, sessionId }) => (path ? [sessionId] : []));
    this.capturedIds = new Set(turns.flatMap((turn) => turn.nativeId ?? []));
    this.#turns = Map.groupBy(turns, (turn) => turn.conversationId);
    this.#migrations = Map.groupBy(this.migrations, (migration) => migration.conversationId);
    this.#confirmations = Map.groupBy(confirmations(sql), (confirmation) => confirmation.conversationId);
    for (const { sessionId, conversationId, links, undoneAt } of this.migrations) {
      const end = links.find((link) => link.id === sessionId);
      if (end && !this.takeoverEnds.has(sessionId)) this.takeoverEnds.set(sessionId, end);
      if (undoneAt === null) this.#takenBy.set(sessionId, conversationId);
    }
  }

  turnsOf(conversationId: string): BridgeTurn[] {
    return this.#turns.get(conversationId) ?? [];
  }

  migrationsOf(conversationId: string): MigrationRecord[] {
    return this.#migrations.get(conversationId) ?? [];
  }

  activeMigrationOf(conversationId: string): MigrationRecord | undefined {
    return this.migrationsOf(conversationId).find((migration) => migration.undoneAt === null);
  }

  /** The conversation that is migrated to a native session now. */
  ownerOf(sessionId: string): string | undefined {
    return this.#takenBy.get(sessionId);
  }

  /** Strongest first: a migration in force, then confirmations, then migrations that were undone. */
  pinsOf(conversationId: string): string[] {
    const linksOf = (migration: MigrationRecord | undefined): string[] => migration?.links.map((link) => link.id) ?? [];
    const confirmed = (this.#confirmations.get(conversationId) ?? []).map(({ nativeId }) => nativeId);
    const past = this.migrationsOf(conversationId).toReversed().flatMap(linksOf);
    return [...new Set([...linksOf(this.activeMigrationOf(conversationId)), ...confirmed, ...past])];
  }

  frozenEndOf(conversationId: string, sessionId: string): LinkEnd | undefined {
    const own = this.migrationsOf(conversationId).flatMap(({ links }) => links.filter((link) => link.id === sessionId));
    return own[0] ?? this.takeoverEnds.get(sessionId);
  }
}
