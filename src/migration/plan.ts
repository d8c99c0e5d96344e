// What migrating would do, on the first run or the hundredth. Pure, so that `status`, a dry run and a run cannot disagree.

import { isDeepStrictEqual } from "node:util";
import type { Into } from "../protocol/schemas.ts";
import { modelFor } from "../shared/model-offer.ts";
import { isNoWiderThan, READ_ONLY } from "../shared/permissions/modes.ts";
import { isStandIn } from "../shared/stand-in.ts";
import { hasPickedModes } from "../store/app-modes.ts";
import type { MigrationFacts } from "../store/migrations.ts";
import { appNamed } from "./apps/apps.ts";
import { notesOnModel, notesOnReplacedModel } from "./apps/models.ts";
import { type AppStep, planAppSteps } from "./apps/steps.ts";
import { isListedCopy, suitsTargets, type Target, targetIn } from "./apps/targets.ts";
import type { ChainLink } from "./chain.ts";
import { chooseSession } from "./choose-session.ts";
import { gapsOf } from "./gaps.ts";
import { turnsElsewhere } from "./outcome.ts";
import { type PlannedPermissions, planPermissions } from "./permissions.ts";
import { type Draft, type Refusal, refusalOf, withoutSession } from "./refusals.ts";
import { notesOnGoal } from "./repair/goal.ts";
import { asItWillRun } from "./runtime.ts";
import { callsForCopy, hasMedia, planAsItIs, type SessionPlan } from "./session-plan.ts";
import { type MigrationOptions, type Presence, type Situation, sessionInForce } from "./situation.ts";
import type { CopySettings } from "./stitch/saved-settings.ts";

export type SessionStep =
  /** `replaces` is the copy that Codex lists now, and whose name it takes. */
  | { kind: "copy"; settings: CopySettings; isListed: boolean; replaces: string | undefined }
  | { kind: "takeOver" }
  | { kind: "makeFolder" }
  | { kind: "unarchive" }
  | { kind: "chooseMode"; mode: string };

/** What the store has to be told, since it could not be seen again. A user would notice no change. */
export type Memo = { placements: [Into, string][]; facts: Pick<Partial<MigrationFacts>, "gaps"> };

/** A conversation that is in order has no steps. The apps' come after the session's, for a whole batch at once. */
export type Steps = {
  session: SessionPlan;
  permissions: PlannedPermissions;
  sessionSteps: SessionStep[];
  appSteps: AppStep[];
  /** What it is in the app that was named. */
  named: Target | undefined;
  memo: Memo;
  notes: string[];
};

/** `draft` is what the plan would be but for its refusal. A conversation with no session has none. */
export type Plan = Steps | { refusal: Refusal; draft?: Draft };

/** Codex lists a copy whichever app it was made for. */
function isPresent({ chats, removal }: Presence): boolean {
  return chats.length > 0 && removal === undefined;
}

function codexListIn({ apps }: Situation): Presence {
  return apps.find(({ app }) => appNamed(app).listsSessions) as Presence;
}

/** A copy that only a host needs stays out of Codex's list once the user has taken the conversation out of that. */
function isCopyListed(situation: Situation, { into, unarchive }: MigrationOptions): boolean {
  if (unarchive || (into && appNamed(into).listsSessions)) return true;
  const present = sessionInForce(situation);
  if (present?.header.isStitch && (!isListedCopy(present) || present.file.isArchived)) return false;
  const { placedId, removal } = codexListIn(situation);
  return !into || placedId === undefined || removal === undefined;
}

function sessionStepsOf(
  situation: Situation,
  options: MigrationOptions,
  { session, permissions }: Pick<Steps, "session" | "permissions">,
): SessionStep[] {
  const { settings, choices, workspace } = situation;
  const { mode } = options;
  const isModeNew =
    mode && (choices.mode !== mode || choices.mode_folder !== workspace.path || hasPickedModes(choices));
  const choosing: SessionStep[] = isModeNew ? [{ kind: "chooseMode", mode }] : [];
  const making: SessionStep[] = workspace.isToBeMade ? [{ kind: "makeFolder" }] : [];
  if (session.method !== "stitch") {
    const unarchiving: SessionStep[] = session.last.file.isArchived ? [{ kind: "unarchive" }] : [];
    const takingOver: SessionStep[] = session.method === "takeover" ? [{ kind: "takeOver" }] : [];
    return [...making, ...unarchiving, ...takingOver, ...choosing];
  }
  // Codex's own apps can open any copy, whichever app it is made for.
  const inCodex = targetIn(codexListIn(situation), situation, permissions, options);
  const [listed] = inCodex.presence.chats;
  const copySettings = {
    model: modelFor(settings, session.model),
    isReadOnly: inCodex.mode === READ_ONLY,
    ...(inCodex.profile && { profile: inCodex.profile }),
    asksEveryCommand: permissions.needsConsent || Boolean(listed?.asksEveryCommand && !mode),
  };
  // Codex's own apps would not ask about a lost denial. A chat that they list already is not taken from the user.
  const mayBeListed = permissions.lostDenials.length === 0 || listed !== undefined;
  const isListed = mayBeListed && isCopyListed(situation, options);
  return [...making, { kind: "copy", settings: copySettings, isListed, replaces: listed?.id }, ...choosing];
}

function memoOf(situation: Situation, { into, repair }: MigrationOptions, session: SessionPlan): Memo {
  const { inForce, apps, hostTurns } = situation;
  if (!inForce || session.method !== "keep") return { placements: [], facts: {} };
  const placements = apps.flatMap(({ app, chats, placedId }): [Into, string][] => {
    const { listsSessions } = appNamed(app);
    const chat = listsSessions ? chats.find(({ id }) => id === inForce.sessionId) : chats[0];
    const wasPut = !listsSessions || app === into || repair || placedId !== undefined;
    return chat && wasPut && chat.id !== placedId ? [[app, chat.id]] : [];
  });
  const gaps = gapsOf(session.material, hostTurns);
  return { placements, facts: isDeepStrictEqual(gaps, inForce.gaps) ? {} : { gaps } };
}

function narrowingOf({ app, presence, mode }: Target): string[] {
  const had = presence.chats[0]?.mode;
  if (app.listsSessions || !had || isNoWiderThan(had, mode)) return [];
  const cause = "as its last turn, in whichever program, or your choice allows no more";
  return [`In ${app.title} it was ${had}, and is now ${mode}, ${cause}. Add --mode ${had} to allow that again.`];
}

function notesOnFolder({ workspace: { path } }: Situation): string[] {
  if (!isStandIn(path)) return [];
  return ["Its folder is gone, so it is in an empty one. Migrate it with --cwd FOLDER to give it a real one again."];
}

function notesOf(
  situation: Situation,
  session: SessionPlan,
  named: Target | undefined,
  isModeGiven: boolean,
): string[] {
  const replacesSession = situation.inForce !== undefined && session.method === "stitch";
  const onFolder = notesOnFolder(situation);
  if (!named) return [...onFolder, ...(replacesSession ? notesOnReplacedModel(situation, session) : [])];
  const { app, mode, whyNarrower } = named;
  return [
    ...onFolder,
    ...(whyNarrower ? [`In ${app.title} it is ${mode}, because ${whyNarrower}.`] : []),
    ...(isModeGiven ? [] : narrowingOf(named)),
    ...notesOnModel(situation, session, named),
  ];
}

function hasLostDenials(plan: Plan): boolean {
  const draft = "refusal" in plan ? plan.draft : plan;
  return draft !== undefined && draft.permissions.lostDenials.length > 0;
}

/** A conversation that follows its chat to another folder may not write there if that chat may not. */
function withModeOfMovedChat(situation: Situation, given: MigrationOptions): MigrationOptions {
  const { workspace, inForce, apps } = situation;
  const isMoving = workspace.isNamed && workspace.path !== inForce?.cwd;
  const hostChats = apps.flatMap(({ app, chats }) => (appNamed(app).listsSessions ? [] : chats));
  const isReadOnlyThere = hostChats.some(({ cwd, mode }) => cwd === workspace.path && mode === READ_ONLY);
  if (!isMoving || !isReadOnlyThere || given.mode) return given;
  // A mode would count as consent, and a lost denial makes it read-only anyway.
  return hasLostDenials(planSteps(situation, given)) ? given : { ...given, mode: READ_ONLY };
}

/** Another provider can be selected between the question and the migration. */
function withoutStaleConsent({ settings }: Situation, given: MigrationOptions): MigrationOptions {
  const isStale = Boolean(given.agreedProvider) && given.agreedProvider !== settings.provider;
  return isStale ? { ...given, useCurrentProvider: false } : given;
}

/** Whoever asks for a repair wants to go on where they are now, with whatever is left. */
export function withConsentOfRepair(given: MigrationOptions): MigrationOptions {
  return given.repair ? { ...given, useCurrentProvider: true, acceptLoss: true } : given;
}

function withModelOfThread(situation: Situation, { model }: MigrationOptions): Situation {
  return model ? { ...situation, choices: { ...situation.choices, model } } : situation;
}

/** For a repair of one of Codex's own sessions that needs none. It stays as it is, and the store is told nothing. */
function planNoRepair(situation: Situation, options: MigrationOptions): Steps | undefined {
  const [own] = situation.chain;
  const asksForChange = options.mode || options.cwd;
  if (!options.repair || !situation.hasNoHost || situation.inForce || !own || asksForChange) return undefined;
  const session = planAsItIs(own, situation, options);
  const asksForCopy = options.dropReasoning || (options.dropImages && hasMedia(session.material));
  const lacksTurns = turnsElsewhere(session.material) > 0 || session.layout.summarising === "doneInPart";
  if (lacksTurns) return undefined;
  if (asksForCopy || session.findings.some((finding) => callsForCopy(finding, options))) return undefined;
  const permissions = planPermissions(situation, session, undefined);
  const memo = { placements: [], facts: {} };
  return { session, permissions, sessionSteps: [], appSteps: [], named: undefined, memo, notes: [] };
}

/** A repair makes no copy only for the sake of Codex's list. */
function withoutNeedlessApp(situation: Situation, options: MigrationOptions): MigrationOptions {
  if (!options.repair || !options.into || !appNamed(options.into).listsSessions) return options;
  const session = chooseSession(situation, options, { suits: () => true, mayLeaveArchive: false });
  return session && session.method !== "stitch" ? { ...options, into: undefined } : options;
}

export function planMigration(seen: Situation, given: MigrationOptions = {}): Plan {
  const situation = withModelOfThread(asItWillRun(seen, given), given);
  const consented = withoutStaleConsent(situation, withConsentOfRepair(given));
  const options = withoutNeedlessApp(situation, withModeOfMovedChat(situation, consented));
  return planNoRepair(situation, options) ?? planSteps(situation, options);
}

function planSteps(situation: Situation, options: MigrationOptions): Plan {
  const { into } = options;
  // One session serves all the apps that have the chat, so naming one makes it suit them all.
  const involved = into ? situation.apps.filter((presence) => presence.app === into || isPresent(presence)) : [];
  const mayLeaveArchive = Boolean(into && !appNamed(into).listsSessions);
  const leastChange = chooseSession(situation, options, { suits: () => true, mayLeaveArchive });
  if (!leastChange) return { refusal: withoutSession(situation) };

  const permissions = planPermissions(situation, leastChange, options.mode);
  const targets = involved.map((presence) => targetIn(presence, situation, permissions, options));
  const suits = (session: ChainLink): boolean => suitsTargets(session, targets, situation, permissions, options);
  const isSettled = leastChange.method === "stitch" || suits(leastChange.last);
  const session = isSettled ? leastChange : chooseSession(situation, options, { suits, mayLeaveArchive });
  const named = targets.find(({ app }) => app.name === into);
  if (!session) return { refusal: withoutSession(situation) };
  const draft = { session, permissions, named };
  const refusal = refusalOf(situation, options, draft);
  if (refusal) return { refusal, draft };

  const sessionId = session.method === "stitch" ? undefined : session.last.id;
  return {
    session,
    permissions,
    sessionSteps: sessionStepsOf(situation, options, { session, permissions }),
    appSteps: planAppSteps(situation, targets, into, sessionId),
    named,
    memo: memoOf(situation, options, session),
    notes: [
      ...notesOf(situation, session, named, Boolean(options.mode)),
      ...(options.repair ? notesOnGoal(situation, session) : []),
    ],
  };
}

export function changesAnything({ sessionSteps, appSteps }: Pick<Steps, "sessionSteps" | "appSteps">): boolean {
  return sessionSteps.length + appSteps.length > 0;
}
