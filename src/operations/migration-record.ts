// Builds what is recorded of a migration, both in the store and in a stitch's header.
import { pick, uniqBy } from "es-toolkit";
import type { Inspection } from "../conversations/inspection.ts";
import { laterTurnsOf } from "../migration/chain.ts";
import { withEarlierOptions } from "../migration/choose-session.ts";
import { findReplayGaps } from "../migration/gaps.ts";
import { type AcceptedPlan, withConsentOfRepair } from "../migration/plan.ts";
import { digestOfPrompts } from "../migration/self-description.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { HostConversation } from "../shared/conversation.ts";
import { toPreservedId } from "../shared/ids.ts";
import { toOutline } from "../sources/outline.ts";
import { keepConversation } from "../store/conversations.ts";
import {
  endAttempt,
  endMigration,
  hasBeenMigrated,
  type MigrationFacts,
  recordMigration,
  type SelfDescription,
} from "../store/migrations.ts";
import type { Statements } from "../store/sqlite.ts";
import { putChoices, readStoredChoices, storeRowShown } from "../store/threads-and-choices.ts";

/** The options that are stored with a migration, because they also bear on later migrations of the conversation. */
const LASTING_OPTIONS = [
  "strategy",
  "acceptLoss",
  "dropReasoning",
  "dropImages",
  "useCurrentProvider",
  "recap",
] as const;

/**
 * A migration that is about to be made: the look at its conversation, its plan, and the options that led to the plan.
 */
export type PlannedMigration = { inspection: Inspection; plan: AcceptedPlan; options: MigrationOptions };

export function buildSelfDescription({
  inspection: { host, chain, conversation },
  plan: { session },
}: PlannedMigration): SelfDescription {
  const { material, links, copied } = session;
  const linkSources = links.map((link) => {
    const isFoundByText =
      link.header.isStitch ||
      (chain.some(({ id }) => id === link.id) && link.held.every(({ turn }) => turn < host.turns.length));
    const { turns, lastTurnAt } = link.end;
    return { id: link.id, turns, lastTurnAt, isCaptured: !isFoundByText };
  });
  const prompts = toOutline(host).turns.map(({ prompt }) => prompt);
  return {
    sources: uniqBy([...linkSources, ...(material.base?.description.sources ?? [])], ({ id }) => id),
    host: { turns: prompts.length, digest: digestOfPrompts(prompts) },
    ...copied,
    // Only the gaps for the host's turns are kept, since a new store would number those made through the bridge afresh.
    gaps: findReplayGaps(material, host.turns.length).filter(({ turn }) => "host" in turn),
    ...(conversation.rejected.length > 0 && { rejected: conversation.rejected }),
  };
}

export function buildMigrationFacts(planned: PlannedMigration): MigrationFacts {
  const { inspection, plan, options } = planned;
  const { fidelity, turns, losses, model, material, method, leftOut, last, lesson } = plan.session;
  const { resent } = inspection;
  const { path: cwd, isNamed: isFolderNamed } = inspection.workspace;
  return {
    fidelity,
    turns,
    losses,
    gaps: findReplayGaps(material, inspection.hostTurns),
    legacyTurns: inspection.legacyTurns.length,
    cwd,
    lastRun: { policy: plan.permissions.inherited, isFolderNamed },
    model,
    links: inspection.chain.map((link) => link.end),
    leftOut,
    options: pick(withEarlierOptions(inspection, withConsentOfRepair(options)), LASTING_OPTIONS),
    lesson,
    ...(resent.length > 0 && { resent }),
    description: method === "stitch" ? buildSelfDescription(planned) : material.base?.description,
    wasContinued: method === "takeover" && laterTurnsOf(last).length > 0,
    // A copy is given its name when it is verified. Any other session is named when it is first opened.
    isNamed: method === "stitch" || last.header.isStitch,
  };
}

/** Records a migration, in the place of any that is in force for the conversation. */
export function storeMigration(
  sql: Statements,
  host: HostConversation,
  sessionId: string,
  facts: MigrationFacts,
): void {
  const { conversationId } = host;
  const preservedId = toPreservedId(conversationId);
  // At the first migration the preserved original gets its own copy of the user's choices, so that a wider mode which
  // is later chosen for the migrated conversation does not reach it.
  if (!hasBeenMigrated(sql, conversationId)) putChoices(sql, preservedId, readStoredChoices(sql, conversationId));
  keepConversation(sql, host);
  endMigration(sql, conversationId);
  recordMigration(sql, conversationId, sessionId, facts);
  for (const id of [conversationId, preservedId]) storeRowShown(sql, id);
  endAttempt(sql, sessionId);
}
