// What keeps a conversation from coming back, as data. The terminal and the editor only put these causes into words.
import { sortBy, uniqBy, upperFirst } from "es-toolkit";
import type { Blocker } from "../protocol/schemas.ts";
import { isBuiltInMode, READ_ONLY } from "../shared/permissions/modes.ts";
import { whyNoModelRuns } from "./apps/models.ts";
import { findBlockersOutsideSession, isLinkUnreadable } from "./blockers.ts";
import { type MigrationPlan, planMigration } from "./plan.ts";
import type { DraftPlan, PlanRefusal } from "./refusals.ts";
import type { MigrationOptions, Situation } from "./situation.ts";

/** The causes in the order in which the user is asked about them. An answer can raise or remove only later causes. */
export const CAUSE_KINDS = [
  "ambiguous",
  "missing",
  "unreadable",
  "folder_gone",
  "other_provider",
  "archived",
  "damaged",
  "limit_lost",
  "asks_every_command",
  "wider_in_app",
  "not_in_app",
  "app_unusable",
  "config_invalid",
  "in_use",
  "other",
] as const;

export type CauseKind = (typeof CAUSE_KINDS)[number];

type CauseWithDetails =
  /** `canGoOnWithout` is true if only some of the turns are in doubt, so the others can be migrated alone. */
  | { kind: "ambiguous"; canGoOnWithout: boolean }
  | { kind: "folder_gone"; folder: string }
  | { kind: "other_provider"; had: string[]; selected: string }
  /** No copy is offered once a conversation is migrated: the user archived that very session, and meant to. */
  | { kind: "archived"; canBeCopied: boolean }
  /** `needsCopy` is true if Codex could not load the file as it is. */
  | { kind: "damaged"; needsCopy: boolean }
  /** `denials` are the places that the conversation was forbidden to read, if that is the limit which is lost. */
  | { kind: "limit_lost"; denials: string[] }
  /** `detail` is the app's own reason, in English. */
  | { kind: "app_unusable" | "not_in_app"; detail: string };

export type Cause = CauseWithDetails | { kind: Exclude<CauseKind, CauseWithDetails["kind"]> };

function causeOfBlocker(reason: Blocker, { workspace, settings, inForce }: Situation, { session }: DraftPlan): Cause {
  switch (reason) {
    case "workspace_missing":
      return { kind: "folder_gone", folder: workspace.path };
    case "provider_changed":
    case "provider_not_configured": {
      const selected = settings.provider ?? "";
      const had = session.links.flatMap(({ provider }) => (provider && provider !== selected ? provider : []));
      return { kind: "other_provider", had, selected };
    }
    case "archived":
      return { kind: "archived", canBeCopied: !inForce };
    case "unloadable_format":
    case "too_large":
      return session.links.some(isLinkUnreadable) ? { kind: "unreadable" } : { kind: "damaged", needsCopy: true };
    case "damaged":
      return { kind: "damaged", needsCopy: false };
    default:
      return { kind: reason };
  }
}

/**
 * Finds why the named app cannot take the conversation. Choosing a plain mode would also give up a denial or a
 * permission profile, so that case is `limit_lost`, and is never asked as if the choice only narrowed the mode.
 */
function findCausesInApp(situation: Situation, options: MigrationOptions, { named, permissions }: DraftPlan): Cause[] {
  if (!named) return [];
  const detail = named.presence.limits.unsupported ?? whyNoModelRuns(named, situation.settings);
  if (detail) return [{ kind: "app_unusable", detail }];
  if (!named.obstacle) return [];
  const readOnly = planMigration(situation, { ...options, mode: READ_ONLY });
  const obstacle = ("refusal" in readOnly ? readOnly.draft : readOnly)?.named?.obstacle;
  const hasOtherApp = !named.app.listsSessions && situation.settings.sandbox !== null;
  if (obstacle) return [hasOtherApp ? { kind: "not_in_app", detail: `${upperFirst(obstacle)}.` } : { kind: "other" }];
  const denials = permissions.lostDenials;
  if (denials.length > 0 || !isBuiltInMode(permissions.mode)) return [{ kind: "limit_lost", denials }];
  return [{ kind: permissions.needsConsent ? "asks_every_command" : "wider_in_app" }];
}

function findCausesOfRefusal(
  situation: Situation,
  options: MigrationOptions,
  refusal: PlanRefusal,
  draft?: DraftPlan,
): Cause[] {
  if (!draft) {
    // `listCauses` adds the cause `ambiguous` by itself.
    if (refusal.reason === "ambiguous") return [];
    return [{ kind: options.recap ? "other" : "missing" }];
  }
  const blockers = [...(refusal.blockers ?? []), ...findBlockersOutsideSession(situation)];
  const causes = [
    ...blockers.map(({ reason }) => causeOfBlocker(reason, situation, draft)),
    ...findCausesInApp(situation, options, draft),
  ];
  return causes.length > 0 ? causes : [{ kind: "other" }];
}

/** Lists a plan's causes in the order in which to ask. Doubt about some turns is one, although it refuses no plan. */
export function listCauses(situation: Situation, options: MigrationOptions, plan: MigrationPlan): Cause[] {
  const { isContested, inForce, hasFoundLink } = situation;
  const isAnswered = options.withoutCandidates || options.recap;
  const doubts: Cause[] =
    isContested && !inForce && !isAnswered ? [{ kind: "ambiguous", canGoOnWithout: hasFoundLink }] : [];
  const refusing = "refusal" in plan ? findCausesOfRefusal(situation, options, plan.refusal, plan.draft) : [];
  const causes = uniqBy([...doubts, ...refusing], ({ kind }) => kind);
  return sortBy(causes, [({ kind }) => CAUSE_KINDS.indexOf(kind)]);
}

export function whyAppIsUnusable(causes: Cause[]): string | undefined {
  return causes.flatMap((cause) => (cause.kind === "app_unusable" ? cause.detail : []))[0];
}
