// Checks a conversation's sessions against the rules: what is wrong with them, and what a copy has to give up for that.
import { union, uniq } from "es-toolkit";
import type { Defect } from "../../protocol/schemas.ts";
import type { Cures, Lesson } from "../../store/migrations.ts";
import { type ChainLink, laterTurnsOf } from "../chain.ts";
import { type Material, materialOfSession } from "../material.ts";
import { type MigrationOptions, type Situation, sessionWithId } from "../situation.ts";
import type { DefectFinding, ServedModel } from "./finding.ts";
import { type MeasuredHistory, measureHistory } from "./history.ts";
import { DEFECT_RULES, findDefectInReport, ruleForDefect } from "./rules.ts";
import { findSparedCopies } from "./spared.ts";

/**
 * A service names only the first fault that it finds. A service that refuses a history with this many defects is not
 * the one that made the session, so reasoning and images are given up too, although no refusal has named them yet.
 */
const MANY_DEFECTS = 3;

type DefectReport = { defect: Defect; text: string };

function smallestLimit(limits: (number | undefined)[]): number | undefined {
  const known = limits.filter((limit) => limit !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}

export function combineCures(cures: (Cures | undefined)[]): Cures {
  return {
    dropReasoning: cures.some((each) => each?.dropReasoning) || undefined,
    dropImages: cures.some((each) => each?.dropImages) || undefined,
    dropCalls: cures.some((each) => each?.dropCalls) || undefined,
    tokenLimit: smallestLimit(cures.map((each) => each?.tokenLimit)),
    byteLimit: smallestLimit(cures.map((each) => each?.byteLimit)),
  };
}

export function defectsAmong(findings: DefectFinding[]): Defect[] {
  return uniq(findings.map(({ defect }) => defect));
}

function measureMaterial(
  { sources, entries }: Material,
  { settings }: Situation,
  { window }: ServedModel,
): MeasuredHistory {
  const links = sources.map(({ link }) => link);
  return measureHistory(links, entries, window, settings);
}

export function findSeenDefects(material: Material, situation: Situation, service: ServedModel): DefectFinding[] {
  const history = measureMaterial(material, situation, service);
  const broken = DEFECT_RULES.filter((rule) => rule.isSeenIn(history));
  return broken.map(({ defect, cure }) => ({ defect, cures: cure(history) ?? {}, isReported: false }));
}

/**
 * Lists the refusals that a session has recorded and that still apply. A refusal says nothing of another provider, and
 * some kinds say nothing of another model.
 */
function listRecordedReports(
  { failures, provider }: ChainLink,
  { settings }: Situation,
  { model }: ServedModel,
): DefectReport[] {
  if (provider !== null && settings.provider !== null && provider !== settings.provider) return [];
  return failures.flatMap((failure) => {
    const defect = findDefectInReport(failure.report);
    const isOfOtherModel =
      defect && ruleForDefect(defect).dependsOnModel && failure.model !== null && failure.model !== model;
    return defect && !isOfOtherModel ? [{ defect, text: failure.report }] : [];
  });
}

/**
 * Lists the refusal that the user or the editor claims. The claim is ignored for a repaired copy in which no turn has
 * been tried, since nobody can know yet that the service refuses it.
 */
function listClaimedReports(
  session: ChainLink,
  { inForce }: Situation,
  { refused, refusal }: MigrationOptions,
): DefectReport[] {
  const isUntried = session.header.isStitch && inForce?.lesson !== undefined && laterTurnsOf(session).length === 0;
  if (isUntried) return [];
  if (refusal) return [{ defect: refusal.defect, text: refusal.report }];
  return refused ? [{ defect: "unexplained", text: "" }] : [];
}

/** Whether the session is a copy that was made for this very defect, and has not been answered since. */
function hasFailedAgain(session: ChainLink, { inForce }: Situation, defect: Defect): boolean {
  const wasMadeForIt = inForce?.sessionId === session.id && Boolean(inForce.lesson?.defects.includes(defect));
  return wasMadeForIt && !laterTurnsOf(session).some(({ isAnswered }) => isAnswered);
}

/** Chooses the cure for a refusal. A plain copy is tried once, even where the history shows nothing to remove. */
function chooseCure(
  { defect, text }: DefectReport,
  history: MeasuredHistory,
  isSecondFailure: boolean,
): Cures | undefined {
  const cures = ruleForDefect(defect).cure(history, text);
  return isSecondFailure ? cures : (cures ?? {});
}

/** The session with its resent prompts put back. The refused request held them, and they may have made it too large. */
function materialAsRefused(session: ChainLink, situation: Situation): Material {
  const asRefused = <Link extends ChainLink>(link: Link): Link => ({ ...link, ...link.asRefused });
  const holdings = { ...situation, chain: situation.chain.map(asRefused), stitches: situation.stitches.map(asRefused) };
  return materialOfSession(sessionWithId(holdings, session.id) ?? session, holdings, []);
}

/** Pass `options` only for the session that the user or the editor means, because they can claim a refusal. */
export function findReportedDefects(
  session: ChainLink,
  situation: Situation,
  service: ServedModel,
  options: MigrationOptions = {},
): DefectFinding[] {
  const recorded = listRecordedReports(session, situation, service);
  const isExplained = recorded.length > 0 && !options.refusal;
  const reports = [...recorded, ...(isExplained ? [] : listClaimedReports(session, situation, options))];
  if (reports.length === 0) return [];
  const history = measureMaterial(materialAsRefused(session, situation), situation, service);
  return reports.map((report) => {
    const cures = chooseCure(report, history, hasFailedAgain(session, situation, report.defect));
    return { defect: report.defect, cures, isReported: true, refusedIn: session.id };
  });
}

/**
 * The cures of the migration in force. They hold for as long as the provider is the same, and those for images and
 * tokens only as long as the model is too.
 */
function findEarlierCures({ inForce, settings }: Situation, { model }: ServedModel): Cures | undefined {
  const lesson = inForce?.lesson;
  if (lesson?.provider !== settings.provider) return undefined;
  return lesson.model === model ? lesson.cures : { ...lesson.cures, dropImages: undefined, tokenLimit: undefined };
}

/** Works out what the next copy has to give up for all that the service has refused. Undefined if there is nothing. */
export function drawLesson(findings: DefectFinding[], situation: Situation, service: ServedModel): Lesson | undefined {
  const reported = findings.filter(({ isReported }) => isReported);
  const earlier = findEarlierCures(situation, service);
  const isRefused = reported.length > 0 || findings.some(({ defect }) => defect === "other_provider");
  const hasManyDefects = isRefused && defectsAmong(findings).length >= MANY_DEFECTS;
  // Another account's reasoning is as sure to be refused as a reported defect, and the lesson has to record it so that
  // a later copy knows which sessions are rid of it.
  const certain = findings.filter(({ isReported, defect }) => isReported || defect === "encrypted");
  if (certain.length === 0 && !earlier && !hasManyDefects) return undefined;
  const unseen = hasManyDefects ? { dropReasoning: true, dropImages: true } : undefined;
  return {
    provider: situation.settings.provider,
    model: service.model,
    defects: union(defectsAmong(reported), (earlier && situation.inForce?.lesson?.defects) || []),
    cures: {
      ...combineCures([earlier, unseen, ...certain.map(({ cures }) => cures)]),
      ...(earlier && { spared: findSparedCopies(earlier, findings, situation, service) }),
    },
  };
}
