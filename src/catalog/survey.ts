import { type CodexConfig, readCodexConfig } from "../codex/codex-config.ts";
import type { Situation } from "../migration/plan.ts";
import { familyOf, listProcesses } from "../process/process-tree.ts";
import type { Conversation } from "../protocol/schemas.ts";
import { findHolders, type Holders } from "../rollouts/holders.ts";
import { summaryOf } from "../rollouts/read-rollout.ts";
import { Relevance } from "../rollouts/relevance.ts";
import { stampOf } from "../rollouts/rollout-files.ts";
import type { Progress, RolloutIndex } from "../rollouts/rollout-index.ts";
import { findWorkspace } from "../shared/find-workspace.ts";
import type { Outline } from "../shared/outline.ts";
import type { Places } from "../shared/places.ts";
import { workspaceKey } from "../shared/workspace-path.ts";
import type { IndexCache } from "../store/index-cache.ts";
import { Chains } from "./chains.ts";
import type { Ledger } from "./ledger.ts";
import { type Listing, listRows } from "./listing.ts";
import { type Resolutions, resolveWithCache } from "./resolutions.ts";
import type { Shelved } from "./shelf.ts";
import { viewOf } from "./view.ts";

export type SurveyInputs = {
  places: Places;
  ledger: Ledger;
  shelved: Shelved[];
  cache: IndexCache;
  index: RolloutIndex;
  /** The bridge on whose behalf this is done. Its own children do not count as other programs. */
  bridgePid: number;
  onProgress: Progress | undefined;
};

async function foreignHolders({ places, index, bridgePid }: SurveyInputs): Promise<Holders> {
  const holders = await findHolders(places.codexHome, (threadId) => index.fileOf(threadId)?.path);
  const own = new Set(holders.size > 0 ? familyOf([bridgePid], listProcesses(), "descent") : []);
  return new Map([...holders].map(([threadId, pids]) => [threadId, pids.filter((pid) => !own.has(pid))]));
}

/** One look at everything: sources, rollouts, decisions and running programs. */
export class Survey {
  readonly config: CodexConfig;
  readonly #inputs: SurveyInputs;
  readonly #realPaths: Map<string, string | undefined>;
  readonly #resolutions: Resolutions;
  readonly #chains: Chains;

  private constructor(
    inputs: SurveyInputs,
    realPaths: Map<string, string | undefined>,
    resolutions: Resolutions,
    holders: Holders,
  ) {
    this.config = readCodexConfig(inputs.places);
    this.#inputs = inputs;
    this.#realPaths = realPaths;
    this.#resolutions = resolutions;
    this.#chains = new Chains(inputs.ledger, inputs.index, resolutions, holders);
  }

  static async take(inputs: SurveyInputs): Promise<Survey> {
    const { ledger, shelved, cache, index } = inputs;
    const folders = [...new Set(shelved.map(({ outline }) => outline.cwd))];
    const realPaths = new Map(
      await Promise.all(folders.map(async (path) => [path, await findWorkspace(path)] as const)),
    );
    // Someone with no legacy conversation pays for no index.
    if (shelved.length === 0) return new Survey(inputs, realPaths, new Map(), new Map());
    const keys = new Map(
      folders.map((path) => [
        path,
        [...new Set([path, realPaths.get(path)].flatMap((each) => (each ? workspaceKey(each) : [])))],
      ]),
    );
    const subjects = shelved.map(({ outline, digest }) => ({
      ...outline,
      digest,
      workspaces: keys.get(outline.cwd) ?? [],
      pinned: ledger.pinsOf(outline.conversationId),
    }));
    const relevance = new Relevance(subjects);
    await index.refresh(relevance, inputs.onProgress);
    const resolutions = resolveWithCache(cache, { subjects, ledger, index, relevance });
    return new Survey(inputs, realPaths, resolutions, await foreignHolders(inputs));
  }

  async assess(outline: Outline, isFresh = false): Promise<Situation & { conversation: Conversation }> {
    const { ledger } = this.#inputs;
    const situation: Situation = {
      chain: await this.#chains.of(outline, isFresh),
      totalTurns: outline.turns.length + ledger.turnsOf(outline.conversationId).length,
      workspace: { path: outline.cwd, exists: this.#realPaths.get(outline.cwd) !== undefined },
      config: this.config,
    };
    return { ...situation, conversation: viewOf(outline, situation, ledger, this.#resolutions) };
  }

  /** Newest first. */
  async conversations(): Promise<Conversation[]> {
    const conversations: Conversation[] = [];
    for (const { outline } of this.#inputs.shelved) conversations.push((await this.assess(outline)).conversation);
    const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
    return conversations.sort((a, b) => compare(b.updatedAt, a.updatedAt) || compare(a.sourceId, b.sourceId));
  }

  async listing(conversations: Conversation[]): Promise<Listing> {
    const { ledger, index } = this.#inputs;
    const owners: Listing["owners"] = {};
    const released = new Set<string>();
    for (const { conversationId, sessions } of conversations) {
      const captured = ledger.turnsOf(conversationId).flatMap((turn) => turn.nativeId ?? []);
      for (const id of [...sessions.map((session) => session.id), ...captured]) owners[id] = conversationId;
    }
    for (const { conversationId, sessionId, links, nativeTurns } of ledger.migrations) {
      for (const id of [sessionId, ...links.map((link) => link.id)]) owners[id] = ledger.ownerOf(id) ?? conversationId;
      const rollout = ledger.ownerOf(sessionId) ? undefined : await index.thorough(sessionId);
      if (rollout && summaryOf(rollout.reading).turns.length > nativeTurns) released.add(sessionId);
    }
    const listed = conversations.map((conversation) => ({
      ...conversation,
      activeAt: this.#lastWrite(conversation),
      realCwd: this.#realPaths.get(conversation.cwd),
    }));
    const unlisted = [
      ...Object.keys(owners).filter((id) => !released.has(id)),
      ...ledger.drafts,
      ...ledger.hidden.keys(),
    ];
    return {
      rows: listRows(listed, ledger.hidden),
      hasConversations: listed.length > 0,
      owners,
      unlisted,
      released: [...released],
      standIns: ledger.standIns,
      candidates: conversations.flatMap(({ candidates }) => candidates.map(({ id }) => id)),
    };
  }

  #lastWrite({ migration }: Conversation): number | undefined {
    const file = migration && this.#inputs.index.fileOf(migration.sessionId);
    try {
      return file ? stampOf(file.path).modifiedAt : undefined;
    } catch {
      return undefined;
    }
  }
}
