// What is stored of a migration, in the store and in a stitch's header.
import { uniqBy } from "es-toolkit";
import { type Inspection, lastPolicyOf } from "../conversations/inspection.ts";
import { gapsOf } from "../migration/gaps.ts";
import type { MigrationOptions, Plan } from "../migration/plan.ts";
import { digestOfPrompts } from "../migration/self-description.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { legacySessionIdOf } from "../shared/ids.ts";
import { outlineOf } from "../sources/outline.ts";
import { keepConversation } from "../store/conversations.ts";
import {
  endAttempt,
  endMigration,
  hasBeenMigrated,
  type MigrationFacts,
  recordMigration,
  type SelfDescription,
} from "../store/migrations.ts";
import { choicesOf, choose, unhide } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";

/** A migration that is about to be made. `options.cwd` is set if the user named the folder, now or before. */
export type Planned = { inspection: Inspection; plan: Plan; cwd: string; options: MigrationOptions };

export function descriptionOf({ inspection: { host }, plan }: Planned): SelfDescription {
  const { material, links, turns, losses } = plan;
  const own = links.map(({ id, end, held }) => ({
    id,
    turns: end.turns,
    isCaptured: held.some(({ turn }) => turn >= host.turns.length),
  }));
  const prompts = outlineOf(host).turns.map(({ prompt }) => prompt);
  return {
    sources: uniqBy([...own, ...(material.base?.description.sources ?? [])], ({ id }) => id),
    host: { turns: prompts.length, digest: digestOfPrompts(prompts) },
    turns,
    losses,
    // A new store would number the turns made through the bridge afresh.
    gaps: gapsOf(material, host.turns.length).filter(({ turn }) => "host" in turn),
  };
}

export function factsOf(planned: Planned): MigrationFacts {
  const { inspection, plan, cwd, options } = planned;
  const { fidelity, turns, losses, last, material, method } = plan;
  const { strategy, acceptLoss, dropReasoning, useCurrentProvider } = options;
  const keepsSession = method === "takeover" && last.id === inspection.inForce?.sessionId;
  return {
    fidelity,
    turns,
    losses,
    gaps: gapsOf(material, inspection.host.turns.length),
    legacyTurns: inspection.legacyTurns.length,
    cwd,
    lastRun: { policy: lastPolicyOf(inspection), isFolderNamed: Boolean(options.cwd) },
    model: last.model,
    links: inspection.chain.map((link) => link.end),
    options: { strategy, acceptLoss, dropReasoning, useCurrentProvider },
    description: method === "stitch" ? descriptionOf(planned) : material.base?.description,
    // A chat in a host's list stays the conversation's, also when a copy is made for Codex's.
    delivery: options.into === "codex" || keepsSession ? inspection.inForce?.delivery : undefined,
    wasContinued: method === "takeover" && turns.total > inspection.legacyTurns.length,
  };
}

/** It takes the place of any migration that is in force. */
export function record(sql: Statements, host: HostConversation, sessionId: string, facts: MigrationFacts): void {
  const { conversationId } = host;
  const preservedId = legacySessionIdOf(conversationId);
  // From here on the original has choices of its own, which no later one for the migrated side may widen.
  if (!hasBeenMigrated(sql, conversationId)) choose(sql, preservedId, choicesOf(sql, conversationId));
  keepConversation(sql, host);
  endMigration(sql, conversationId);
  recordMigration(sql, conversationId, sessionId, facts);
  for (const id of [conversationId, preservedId]) unhide(sql, id);
  endAttempt(sql, sessionId);
}
