import { isAbsolute } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { HostConversation } from "../model/conversation.ts";
import { legacySessionIdOf } from "../model/ids.ts";
import { inheritedMode } from "../model/modes.ts";
import type { Places } from "../model/places.ts";
import { refusal } from "../protocol/refusal.ts";
import type { Conversation, Migration } from "../protocol/schemas.ts";
import { ErrorCode, RpcError } from "../rpc/errors.ts";
import { causeOf } from "../runtimes/acp-errors.ts";
import { runCodex } from "../runtimes/codex-command.ts";
import { currentCodexPath, type Programs } from "../runtimes/locate.ts";
import { keepConversation } from "../store/conversations.ts";
import { withMigrationLock } from "../store/migration-lock.ts";
import { beginAttempt, endAttempt, type MigrationFacts, recordMigration } from "../store/migrations.ts";
import { choicesOf, choose, setHidden } from "../store/routes.ts";
import type { Store } from "../store/store.ts";
import { discardAttempt, discardKilledAttempts } from "./attempts.ts";
import { toMigration } from "./describe.ts";
import { type MigrationOptions, type Plan, planMigration, type Situation } from "./plan.ts";
import { ReplayedPrompts } from "./replay-check.ts";
import { newStitchTarget, stitch } from "./stitch.ts";
import type { Loader } from "./trial-load.ts";
import { findWorkspace } from "./workspace.ts";

/** How long the codex-acp of a killed migration may take to be ended by its guard. */
const ORPHAN_WAIT_MS = 5000;
const ORPHAN_POLL_MS = 100;

/** One conversation, with everything that is known about it. */
export type Inspection = Situation & { conversation: Conversation; host: HostConversation };

export type MigrationContext = {
  places: Places;
  programs: Programs;
  store: Store;
  /** Reads the conversation's rollouts again, whatever the index holds. */
  inspect: () => Promise<Inspection>;
  load: Loader;
  /** Stops this process's legacy runtime for the conversation, and says whether there was one. */
  stopLegacyRuntime: () => Promise<boolean>;
};

type Checked = { inspection: Inspection; plan: Plan; cwd: string };

async function planFor(inspection: Inspection, options: MigrationOptions): Promise<Checked> {
  const { conversationId, status } = inspection.conversation;
  const { cwd } = options;
  const workspace = cwd ? { path: cwd, exists: (await findWorkspace(cwd)) !== undefined } : inspection.workspace;
  const plan = planMigration({ ...inspection, workspace }, options);
  if (plan) return { inspection, plan, cwd: workspace.path };
  throw status === "ambiguous"
    ? refusal(
        "ambiguous",
        `It is not certain which native session belongs to ${conversationId}. Confirm one of its candidates first.`,
      )
    : refusal(
        "missing",
        `No native session of ${conversationId} is left in Codex's home, so there is no context to migrate.`,
      );
}

function requireUnblocked(checked: Checked): Checked {
  const { blockers } = checked.plan;
  if (blockers.length > 0) throw refusal("blocked", blockers.map(({ message }) => message).join(" "), { blockers });
  return checked;
}

function factsOf({ inspection, plan, cwd }: Checked): MigrationFacts {
  const { fidelity, turns, last, links } = plan;
  const nativeTurns =
    plan.method === "takeover" ? last.end.turns : links.reduce((sum, link) => sum + link.liveTurns, 0);
  const mode = inheritedMode(last.policy ?? undefined);
  return {
    fidelity,
    turns,
    cwd,
    mode,
    model: last.model,
    nativeTurns,
    links: inspection.chain.map((link) => link.end),
  };
}

async function loadAndRecord(
  context: MigrationContext,
  checked: Checked,
  options: MigrationOptions,
): Promise<Migration> {
  const { store, programs } = context;
  const { inspection, plan, cwd } = checked;
  const { conversationId } = inspection.host;
  const facts = factsOf(checked);
  const target = plan.method === "stitch" ? newStitchTarget(context.places.codexHome) : undefined;
  const sessionId = target?.sessionId ?? plan.last.id;
  const attempt = { sessionId, path: target?.path ?? null, turns: facts.nativeTurns };
  const codex = (command: string): Promise<string> =>
    runCodex(currentCodexPath(programs), [command, sessionId], programs.env);
  let wasUnarchived = false;
  await store.write((sql) => beginAttempt(sql, attempt));
  try {
    if (target) await stitch(plan, target, { conversationId, cwd, dropReasoning: options.dropReasoning ?? false });
    else if (plan.last.file.isArchived) wasUnarchived = await codex("unarchive").then(() => true);
    const replayed = new ReplayedPrompts();
    await context.load(sessionId, cwd, (update) => replayed.add(update));
    replayed.check(plan);
    await store.decide((sql) => {
      const preservedId = legacySessionIdOf(conversationId);
      keepConversation(sql, inspection.host);
      recordMigration(sql, conversationId, sessionId, facts);
      choose(sql, preservedId, choicesOf(sql, conversationId));
      for (const id of [conversationId, preservedId]) setHidden(sql, id, false);
      endAttempt(sql, sessionId);
    });
  } catch (error) {
    if (wasUnarchived) await codex("archive").catch(() => {});
    await discardAttempt(store, attempt).catch(() => {});
    throw error;
  }
  return toMigration({ conversationId, sessionId, ...facts });
}

async function migrateAlone(context: MigrationContext, options: MigrationOptions): Promise<Migration> {
  const deadline = (await discardKilledAttempts(context.store)) ? Date.now() + ORPHAN_WAIT_MS : 0;
  const inspection = await context.inspect();
  if (inspection.conversation.migration) return inspection.conversation.migration;
  const checkAgain = async (): Promise<Checked> => planFor(await context.inspect(), options);
  let checked = await planFor(inspection, options);
  while (Date.now() < deadline && checked.plan.blockers.some(({ reason }) => reason === "in_use")) {
    await delay(ORPHAN_POLL_MS);
    checked = await checkAgain();
  }
  requireUnblocked(checked);
  const hasStopped = await context.stopLegacyRuntime();
  try {
    // A runtime can write until it has exited.
    return await loadAndRecord(context, hasStopped ? requireUnblocked(await checkAgain()) : checked, options);
  } catch (error) {
    const cause = causeOf(error);
    const aftermath = hasStopped
      ? "Its legacy runtime was stopped, and nothing else has changed."
      : "Nothing has changed.";
    throw refusal(
      "load_failed",
      `${inspection.host.conversationId} was not migrated: ${cause.replace(/\.?$/, ".")} ${aftermath}`,
      { cause },
    );
  }
}

/** Checks, loads, verifies and only then records. A failure or a kill at any step leaves the conversation legacy. */
export async function migrate(context: MigrationContext, options: MigrationOptions): Promise<Migration> {
  if (options.cwd && !isAbsolute(options.cwd)) {
    throw new RpcError(ErrorCode.invalidParams, "cwd must be an absolute path.");
  }
  if (!options.dryRun) return withMigrationLock(context.places.stateFolder, () => migrateAlone(context, options));
  const inspection = await context.inspect();
  const { conversationId, migration } = inspection.conversation;
  if (migration) return migration;
  const { plan } = requireUnblocked(await planFor(inspection, options));
  const sessionId = plan.method === "takeover" ? plan.last.id : newStitchTarget(context.places.codexHome).sessionId;
  return { ...toMigration({ conversationId, sessionId, ...plan }), dryRun: true };
}
