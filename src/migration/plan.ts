// What migrating would do, on the first run or any later one. The code is pure, so that `status`, a dry run and a real
// run cannot disagree.

import { isDeepStrictEqual } from "node:util";
import type { Into } from "../protocol/schemas.ts";
import { chooseOfferedModel } from "../shared/model-offer.ts";
import { READ_ONLY } from "../shared/permissions/modes.ts";
import { hasPickedModes } from "../store/app-modes.ts";
import type { MigrationFacts } from "../store/migrations.ts";
import { appNamed } from "./apps/apps.ts";
import { type AppStep, findSupersededCopies, planAppSteps } from "./apps/steps.ts";
import { type AppTarget, isListedCopy, planAppTarget, suitsTargets } from "./apps/targets.ts";
import type { ChainLink } from "./chain.ts";
import { chooseSession } from "./choose-session.ts";
import { findReplayGaps } from "./gaps.ts";
import { countTurnsElsewhere } from "./material.ts";
import { type PlannedPermissions, planPermissions } from "./permissions.ts";
import { collectPlanNotes } from "./plan-notes.ts";
import { type DraftPlan, findPlanRefusal, type PlanRefusal, refusalWithoutSession } from "./refusals.ts";
import { withSettingsOfRunningCodex } from "./running-codex.ts";
import { callsForCopy, materialHasMedia, planUnchangedSession, type SessionPlan } from "./session-plan.ts";
import { type AppPresence, type MigrationOptions, type Situation, sessionInForce } from "./situation.ts";
import type { CopySettings } from "./stitch/saved-settings.ts";

export type SessionStep =
  /** `replaces` is the copy that Codex lists so far. The new copy takes over its name. */
  | { kind: "copy"; settings: CopySettings; isListed: boolean; replaces: string | undefined }
  | { kind: "takeOver" }
  | { kind: "makeFolder" }
  | { kind: "unarchive" }
  | { kind: "chooseMode"; mode: string };

/** Facts that the store has to record, since they could not be looked up again. The user sees no change from them. */
export type StoreMemo = { placements: [Into, string][]; facts: Pick<Partial<MigrationFacts>, "gaps"> };

/**
 * A plan that is not refused. It has no steps if the conversation is in order. The `appSteps` are done after the
 * `sessionSteps`, for a whole batch of conversations at once.
 */
export type AcceptedPlan = {
  session: SessionPlan;
  permissions: PlannedPermissions;
  sessionSteps: SessionStep[];
  appSteps: AppStep[];
  /** How the conversation is to run in the app that `--into` names. */
  named: AppTarget | undefined;
  memo: StoreMemo;
  notes: string[];
};

/** `draft` is what the plan would be if it were not refused. A conversation with no session has no draft. */
export type MigrationPlan = AcceptedPlan | { refusal: PlanRefusal; draft?: DraftPlan };

/** Whether an app has the conversation. Codex's list can have it unasked, since Codex lists a copy made for any app. */
function isPresentInApp({ chats, removal }: AppPresence): boolean {
  return chats.length > 0 && removal === undefined;
}

function findCodexListPresence({ apps }: Situation): AppPresence {
  return apps.find(({ app }) => appNamed(app).listsSessions) as AppPresence;
}

/**
 * A copy that only a host needs stays out of Codex's list once the user has taken the conversation out of that list.
 */
function isCopyListed(situation: Situation, { into, unarchive }: MigrationOptions): boolean {
  if (unarchive || (into && appNamed(into).listsSessions)) return true;
  const present = sessionInForce(situation);
  if (present?.header.isStitch && (!isListedCopy(present) || present.file.isArchived)) return false;
  const { placedId, removal } = findCodexListPresence(situation);
  return !into || placedId === undefined || removal === undefined;
}

function planCopyStep(
  situation: Situation,
  options: MigrationOptions,
  { session, permissions }: Pick<AcceptedPlan, "session" | "permissions">,
): SessionStep {
  // Codex's own apps can open any copy, whichever app it is made for, so it is always saved with a mode for them.
  const inCodex = planAppTarget(findCodexListPresence(situation), situation, permissions, options);
  const [listed] = inCodex.presence.chats;
  const settings = {
    model: chooseOfferedModel(situation.settings, session.model),
    isReadOnly: inCodex.mode === READ_ONLY,
    ...(inCodex.profile && { profile: inCodex.profile }),
    asksEveryCommand: permissions.needsConsent || Boolean(listed?.asksEveryCommand && !options.mode),
  };
  // Codex's own apps would not ask about a lost denial, so such a copy is listed only in the place of one that is.
  const mayBeListed = permissions.lostDenials.length === 0 || listed !== undefined;
  const isListed = mayBeListed && isCopyListed(situation, options);
  return { kind: "copy", settings, isListed, replaces: listed?.id };
}

function planSessionSteps(
  situation: Situation,
  options: MigrationOptions,
  { session, permissions }: Pick<AcceptedPlan, "session" | "permissions">,
): SessionStep[] {
  const { choices, workspace } = situation;
  const { mode } = options;
  const isModeStored = choices.mode === mode && choices.mode_folder === workspace.path && !hasPickedModes(choices);
  const isModeNew = mode && (!isModeStored || permissions.givenUpDenials.length > 0);
  const steps: SessionStep[] = [];
  if (workspace.isToBeMade) steps.push({ kind: "makeFolder" });
  if (session.method === "stitch") steps.push(planCopyStep(situation, options, { session, permissions }));
  else if (session.last.file.isArchived) steps.push({ kind: "unarchive" });
  if (session.method === "takeover") steps.push({ kind: "takeOver" });
  if (isModeNew) steps.push({ kind: "chooseMode", mode });
  return steps;
}

function planStoreMemo(situation: Situation, { into, repair }: MigrationOptions, session: SessionPlan): StoreMemo {
  const { inForce, apps, hostTurns } = situation;
  if (!inForce || session.method !== "keep") return { placements: [], facts: {} };
  const placements = apps.flatMap(({ app, chats, placedId }): [Into, string][] => {
    const { listsSessions } = appNamed(app);
    const chat = listsSessions ? chats.find(({ id }) => id === inForce.sessionId) : chats[0];
    const wasPut = !listsSessions || app === into || repair || placedId !== undefined;
    return chat && wasPut && chat.id !== placedId ? [[app, chat.id]] : [];
  });
  const gaps = findReplayGaps(session.material, hostTurns);
  return { placements, facts: isDeepStrictEqual(gaps, inForce.gaps) ? {} : { gaps } };
}

/** A conversation that follows its added chat to another folder is made read-only if that chat is read-only. */
function withModeOfMovedChat(situation: Situation, given: MigrationOptions): MigrationOptions {
  const { workspace, inForce, apps } = situation;
  const isMoving = workspace.isNamed && workspace.path !== inForce?.cwd;
  const hostChats = apps.flatMap(({ app, chats }) => (appNamed(app).listsSessions ? [] : chats));
  const isReadOnlyThere = hostChats.some(({ cwd, mode }) => cwd === workspace.path && mode === READ_ONLY);
  if (!isMoving || !isReadOnlyThere || given.mode) return given;
  return { ...given, mode: READ_ONLY, isModeFromApp: true };
}

/** Drops the consent to change the provider if another one was selected between the question and the migration. */
function withoutStaleConsent({ settings }: Situation, given: MigrationOptions): MigrationOptions {
  const isStale = Boolean(given.agreedProvider) && given.agreedProvider !== settings.provider;
  return isStale ? { ...given, useCurrentProvider: false } : given;
}

/** A repair implies two consents: the user wants to go on with the selected provider, and with whatever is left. */
export function withConsentOfRepair(given: MigrationOptions): MigrationOptions {
  return given.repair ? { ...given, useCurrentProvider: true, acceptLoss: true } : given;
}

function withModelOfThread(situation: Situation, { model }: MigrationOptions): Situation {
  return model ? { ...situation, choices: { ...situation.choices, model } } : situation;
}

/**
 * Plans the repair of a session that has no host and needs no repair: it stays as it is, and the store is told nothing.
 * Undefined in any other case.
 */
function planNoRepair(situation: Situation, options: MigrationOptions): AcceptedPlan | undefined {
  const [own] = situation.chain;
  const asksForChange = options.mode || options.cwd;
  if (!options.repair || !situation.hasNoHost || situation.inForce || !own || asksForChange) return undefined;
  const session = planUnchangedSession(own, situation, options);
  const asksForCopy = options.dropReasoning || (options.dropImages && materialHasMedia(session.material));
  const lacksTurns = countTurnsElsewhere(session.material) > 0 || session.layout.summarising === "doneInPart";
  if (lacksTurns) return undefined;
  if (asksForCopy || session.findings.some((finding) => callsForCopy(finding, options))) return undefined;
  const permissions = planPermissions(situation, session, {});
  const memo = { placements: [], facts: {} };
  return { session, permissions, sessionSteps: [], appSteps: [], named: undefined, memo, notes: [] };
}

/**
 * Ignores `--into codex` in a repair that needs no copy, so that no copy is made only for the sake of Codex's list. The
 * apps still have to follow a copy that has been made, as when a repair is planned again for its delivery.
 */
function withoutNeedlessApp(situation: Situation, options: MigrationOptions): MigrationOptions {
  if (!options.repair || !options.into || !appNamed(options.into).listsSessions) return options;
  const session = chooseSession(situation, options, { suits: () => true, mayLeaveArchive: false });
  if (!session || session.method === "stitch") return options;
  const hasReplacedCopy = isListedCopy(session.last) && findSupersededCopies(situation, session.last.id).length > 0;
  return hasReplacedCopy ? options : { ...options, into: undefined };
}

export function planMigration(observed: Situation, given: MigrationOptions = {}): MigrationPlan {
  const situation = withModelOfThread(withSettingsOfRunningCodex(observed, given), given);
  const consented = withoutStaleConsent(situation, withConsentOfRepair(given));
  const options = withoutNeedlessApp(situation, withModeOfMovedChat(situation, consented));
  return planNoRepair(situation, options) ?? planSessionAndApps(situation, options);
}

function planSessionAndApps(situation: Situation, options: MigrationOptions): MigrationPlan {
  const { into } = options;
  // One session serves all the apps that have the chat, so naming one makes it suit them all.
  const involved = into ? situation.apps.filter((presence) => presence.app === into || isPresentInApp(presence)) : [];
  const mayLeaveArchive = Boolean(into && !appNamed(into).listsSessions);
  const leastChange = chooseSession(situation, options, { suits: () => true, mayLeaveArchive });
  if (!leastChange) return { refusal: refusalWithoutSession(situation) };

  const permissions = planPermissions(situation, leastChange, options);
  const targets = involved.map((presence) => planAppTarget(presence, situation, permissions, options));
  const suits = (session: ChainLink): boolean => suitsTargets(session, targets, situation, permissions, options);
  const isLeastChangeEnough = leastChange.method === "stitch" || suits(leastChange.last);
  const session = isLeastChangeEnough ? leastChange : chooseSession(situation, options, { suits, mayLeaveArchive });
  const named = targets.find(({ app }) => app.name === into);
  if (!session) return { refusal: refusalWithoutSession(situation) };
  const draft = { session, permissions, named };
  const refusal = findPlanRefusal(situation, options, draft);
  if (refusal) return { refusal, draft };

  const sessionId = session.method === "stitch" ? undefined : session.last.id;
  return {
    session,
    permissions,
    sessionSteps: planSessionSteps(situation, options, { session, permissions }),
    appSteps: planAppSteps(situation, targets, into, sessionId),
    named,
    memo: planStoreMemo(situation, options, session),
    notes: collectPlanNotes(situation, options, session, named),
  };
}

export function changesAnything({ sessionSteps, appSteps }: Pick<AcceptedPlan, "sessionSteps" | "appSteps">): boolean {
  return sessionSteps.length + appSteps.length > 0;
}
