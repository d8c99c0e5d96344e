// The session that a conversation would go on in, and what the model would have there.

import { union, uniq } from "es-toolkit";
import {
  type CodexSettings,
  type ContextWindow,
  calculateContextWindow,
  narrowContextWindow,
} from "../codex/settings.ts";
import type { Conversation, Fidelity } from "../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../rollouts/holders/holder-scan.ts";
import { chooseOfferedModel, chooseRecordedModel } from "../shared/model-offer.ts";
import type { Cures, Lesson } from "../store/migrations.ts";
import { findBlockersSinceMigration, findMigrationBlockers, isLinkUnreadable } from "./blockers.ts";
import { type ChainLink, lacksParentFile, laterTurnsOf } from "./chain.ts";
import { tokensWithinBytes } from "./fit-bytes.ts";
import { type Layout, layOutCopy, layOutWholeSession } from "./layout.ts";
import { type Material, type MaterialSelection, materialOfSession, selectMaterial } from "./material.ts";
import { type ContextOutcome, computeContextOutcome, withInheritedLosses, withLostTurns } from "./outcome.ts";
import { isQuoted, withQuotedTurns } from "./quoted-turns.ts";
import { combineCures, drawLesson, findReportedDefects, findSeenDefects } from "./repair/diagnosis.ts";
import type { DefectFinding, ServedModel } from "./repair/finding.ts";
import { isBlockingDefect } from "./repair/rules.ts";
import { appliesRemoval, sparedUnlessAsked } from "./repair/spared.ts";
import type { SessionMethod } from "./session-method.ts";
import { isOrdinary, type MigrationOptions, type Situation, sessionInForce, sessionInUse } from "./situation.ts";

export type SessionPlan = ContextOutcome & {
  method: SessionMethod;
  material: Material;
  layout: Layout;
  window: ContextWindow;
  links: ChainLink[];
  /** The links that lose what only their own account or provider can read. */
  withoutReasoning: ChainLink[];
  /** The defects that keep the links from being continued as they are. */
  findings: DefectFinding[];
  /** What a copy gives up to cure the `findings`, or because the user asked. */
  cures: Cures;
  /** What the service's refusals have taught. It is stored with the migration, so that later copies obey it too. */
  lesson: Lesson | undefined;
  /** The links that the user chose to go on without. */
  leftOut: string[];
  /** The session that holds the newest turn. */
  last: ChainLink;
  /** The model that the conversation asks for, whether or not that is still offered. */
  model: string | null;
  /** The outcome that a stitch stores about itself. It leaves out the turns that only an added chat shows. */
  copied: ContextOutcome;
  fidelity: Fidelity;
  blockers: Conversation["blockers"];
};

/** A session plan before its outcome and its blockers are worked out. */
type SessionShape = Omit<SessionPlan, keyof ContextOutcome | "links" | "copied" | "fidelity" | "blockers">;

/** Finds the links that ran on another provider. If there is one, links that name no provider are counted too. */
function findLinksOfOtherProviders(links: ChainLink[], { provider: selected }: CodexSettings): ChainLink[] {
  const isKnownToDiffer = ({ provider }: ChainLink): boolean =>
    provider !== null && selected !== null && provider !== selected;
  return links.some(isKnownToDiffer) ? links.filter(({ provider }) => provider !== selected) : [];
}

function canBeLoadedAsItIs(
  { sources, base }: Material,
  link: ChainLink,
  situation: Situation,
  options: MigrationOptions,
): boolean {
  const { provider } = situation.settings;
  const isTiedToOtherProvider = provider !== null && link.resumesOn !== null && link.resumesOn !== provider;
  if (isTiedToOtherProvider && link.provider === provider) return false;
  if (lacksParentFile(link)) return false;
  if (sources.length > 1 || link.isCut || link.isTaken || link.isMisfiled || link.hasUnnumberedLines) return false;
  // Codex keeps its lock on a migrated session until it exits. A copy need not wait for that.
  const wasMigrated = link === base || (laterTurnsOf(link).length > 0 && !isOrdinary(situation));
  const isStillLocked = link.holders.length > 0 && wasMigrated;
  if (isStillLocked || link.holders.includes(UNKNOWN_PROCESS)) return false;
  return link === base ? !link.file.isArchived : options.strategy !== "stitch";
}

/** A takeover leaves out the links before the one that it took, but no link that the conversation gains afterwards. */
function decideMaterialSelection({ chain, inForce }: Situation, { strategy }: MigrationOptions): MaterialSelection {
  const isTakeover = strategy === "takeover";
  if (inForce) {
    const keepsLeavingOut = !strategy || isTakeover;
    return { leftOut: keepsLeavingOut ? inForce.leftOut : [], mayHaveBase: true };
  }
  const earlierLinks = chain.slice(0, -1).map(({ id }) => id);
  return { leftOut: isTakeover ? earlierLinks : [], mayHaveBase: !isTakeover };
}

function selectMaterialWithQuotes(
  situation: Situation,
  { recap }: MigrationOptions,
  selection: MaterialSelection,
): Material | undefined {
  const { quotables } = situation;
  if (!recap || !quotables) return selectMaterial(situation, selection);
  const material = selectMaterial(situation, { ...selection, mayQuote: true });
  return material && withQuotedTurns(material, situation, quotables);
}

/** Leaves out the links that Codex cannot be given, so that their turns are quoted like any others that are missing. */
function withoutUnreadableLinks(selection: MaterialSelection, { chain }: Situation): MaterialSelection {
  const unreadable = chain.filter(isLinkUnreadable).map(({ id }) => id);
  return { ...selection, leftOut: union(selection.leftOut, unreadable) };
}

function findWantedModel({ choices, settings }: Situation, { header, model, saved }: ChainLink): string | null {
  return (
    choices.model ??
    chooseRecordedModel(settings, { lastTurn: model, saved: header.isStitch ? (saved?.model ?? null) : null })
  );
}

function decideFidelity({ method, material }: SessionShape, { losses }: ContextOutcome): Fidelity {
  if (losses.length > 0) return "partial";
  const isOriginal = method !== "stitch" && !material.base;
  return isOriginal ? "lossless" : "stitched";
}

function withOutcome(
  shape: SessionShape,
  situation: Situation,
  options: MigrationOptions,
): Omit<SessionPlan, "blockers"> {
  const { method, material, withoutReasoning } = shape;
  const { chain, goneSessions, lostTurns, hasNoHost = false } = situation;
  const own = computeContextOutcome({
    ...shape,
    chain,
    goneSessions,
    hasNoHost,
    isCopy: method === "stitch",
    dropsReasoning: (link) => withoutReasoning.includes(link),
    wasAskedToDropReasoning: Boolean(options.dropReasoning),
  });
  const copied = withInheritedLosses(own, material);
  const outcome = withLostTurns(copied, lostTurns);
  const fidelity = decideFidelity(shape, outcome);
  return { ...shape, ...outcome, links: material.sources.map(({ link }) => link), copied, fidelity };
}

function toServedModel({ settings }: Situation, model: string | null): ServedModel {
  return { model: chooseOfferedModel(settings, model), window: calculateContextWindow(settings, model) };
}

/**
 * Finds the defects of a new session's material. The refusals of the session in use count even if it gives no piece, as
 * with a copy in which every turn has failed.
 */
function findMaterialDefects(
  material: Material,
  situation: Situation,
  service: ServedModel,
  options: MigrationOptions,
): DefectFinding[] {
  const inUse = sessionInUse(situation);
  const sessions = uniq([...material.sources.map(({ link }) => link), ...(situation.inForce && inUse ? [inUse] : [])]);
  return [
    ...findSeenDefects(material, situation, service),
    ...sessions.flatMap((link) => findReportedDefects(link, situation, service, link === inUse ? options : {})),
  ];
}

/** Whether a copy should be made for a defect. A defect that is also a blocker is cured unasked only in a repair. */
export function callsForCopy({ defect, cures }: DefectFinding, { repair }: MigrationOptions): boolean {
  return cures !== undefined && (Boolean(repair) || !isBlockingDefect(defect));
}

export function materialHasMedia({ entries }: Material): boolean {
  return entries.some(({ piece }) => piece.size.media);
}

/**
 * Plans a takeover or a stitch, whatever session is in force. `suits` says whether the apps could open a session as it
 * is. Undefined if there is nothing to migrate.
 */
export function planNewSession(
  situation: Situation,
  options: MigrationOptions = {},
  suits: (session: ChainLink) => boolean = () => true,
): SessionPlan | undefined {
  const { settings, seesAllWriters } = situation;
  const chosen = decideMaterialSelection(situation, options);
  const selection = options.recap ? withoutUnreadableLinks(chosen, situation) : chosen;
  const material = selectMaterialWithQuotes(situation, options, selection);
  const last = (material?.entries.findLast((entry) => !isQuoted(entry)) ?? material?.entries.at(-1))?.link;
  if (!material || !last) return undefined;
  const links = material.sources.map(({ link }) => link);
  const model = findWantedModel(situation, last);
  const service = toServedModel(situation, model);
  const findings = findMaterialDefects(material, situation, service, options);
  const lesson = drawLesson(findings, situation, service);
  const asked = { dropReasoning: Boolean(options.dropReasoning), dropImages: Boolean(options.dropImages) };
  const cures: Cures = {
    ...combineCures([asked, lesson?.cures, ...findings.map((finding) => finding.cures)]),
    spared: sparedUnlessAsked(asked, lesson?.cures),
  };
  const window = narrowContextWindow(
    tokensWithinBytes(cures.byteLimit),
    narrowContextWindow(cures.tokenLimit, service.window),
  );
  const foreign = options.useCurrentProvider ? findLinksOfOtherProviders(links, settings) : [];
  const withoutReasoning = links.filter(
    (link) => foreign.includes(link) || appliesRemoval(link, "dropReasoning", cures),
  );
  const dropsReasoning = (link: ChainLink): boolean => withoutReasoning.includes(link);

  const needsNoCopy =
    seesAllWriters &&
    withoutReasoning.length === 0 &&
    !findings.some((finding) => callsForCopy(finding, options)) &&
    !(cures.dropImages && materialHasMedia(material)) &&
    !material.entries.some(isQuoted) &&
    canBeLoadedAsItIs(material, last, situation, options) &&
    suits(last);
  const whole = needsNoCopy ? layOutWholeSession(last, material.entries, window) : undefined;
  const isSentWhole = whole?.fitsInOneRequest && !whole.summarising;
  const method = isSentWhole ? "takeover" : "stitch";
  const layout = isSentWhole ? whole : layOutCopy(material.entries, { window, dropsReasoning, cures });
  const treatment = { withoutReasoning, findings, cures, lesson };
  const shape: SessionShape = {
    method,
    material,
    layout,
    window,
    ...treatment,
    leftOut: selection.leftOut,
    last,
    model,
  };
  const plan = withOutcome(shape, situation, options);
  return { ...plan, blockers: findMigrationBlockers(plan, situation, options) };
}

/** Plans to go on in one of the conversation's existing sessions, with nothing done to it. */
export function planUnchangedSession(
  last: ChainLink,
  situation: Situation,
  options: MigrationOptions = {},
): SessionPlan {
  const { leftOut } = decideMaterialSelection(situation, {});
  const material = materialOfSession(last, situation, leftOut);
  const model = findWantedModel(situation, last);
  const service = toServedModel(situation, model);
  const { window } = service;
  const whole = layOutWholeSession(last, material.entries, window);
  // Any session fills its window in time, and that is not a loss which the migration has caused.
  const hasFilledByItself =
    whole.summarising === "dueForSize" && laterTurnsOf(last).length > 0 && last.model === service.model;
  const layout = hasFilledByItself ? { ...whole, summarising: undefined } : whole;
  const findings = [
    ...findSeenDefects(material, situation, service),
    ...findReportedDefects(last, situation, service, options),
  ];
  const treatment = { withoutReasoning: [], findings, cures: {}, lesson: undefined };
  const shape: SessionShape = { method: "keep", material, layout, window, ...treatment, leftOut, last, model };
  return { ...withOutcome(shape, situation, {}), blockers: findBlockersSinceMigration(last, situation.settings) };
}

/** Plans to go on in the session in force. Undefined if there is none, or its file is gone. */
export function planPresentSession(situation: Situation, options?: MigrationOptions): SessionPlan | undefined {
  const last = sessionInForce(situation);
  return last && planUnchangedSession(last, situation, options);
}
