// What keeps a conversation from coming back, as data. Every face words these, and none works them out.
import { sortBy, uniqBy, upperFirst } from "es-toolkit";
import type { Blocker } from "../protocol/schemas.ts";
import { isBuiltInMode, READ_ONLY } from "../shared/permissions/modes.ts";
import { whyNoModelRuns } from "./apps/models.ts";
import { blockersOutside, isUnreadable } from "./blockers.ts";
import { type Plan, planMigration } from "./plan.ts";
import type { Draft, Refusal } from "./refusals.ts";
import type { MigrationOptions, Situation } from "./situation.ts";

/** In the order in which they are asked: an answer can bring up, or do away with, only the causes after it. */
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

export type Cause =
  /** `canGoOnWithout`: only some of its turns are in doubt. */
  | { kind: "ambiguous"; canGoOnWithout: boolean }
  | { kind: "folder_gone"; folder: string }
  | { kind: "other_provider"; had: string[]; selected: string }
  /** A migrated conversation's own session is what the user has archived, and a copy would go behind their back. */
  | { kind: "archived"; canBeCopied: boolean }
  /** `needsCopy`: Codex could not load the file as it is. */
  | { kind: "damaged"; needsCopy: boolean }
  /** `denials` are the places that it could not read, if that is the limit. */
  | { kind: "limit_lost"; denials: string[] }
  /** `detail` is the app's own reason, in English. */
  | { kind: "app_unusable" | "not_in_app"; detail: string }
  | {
      kind: Exclude<
        CauseKind,
        | "ambiguous"
        | "folder_gone"
        | "other_provider"
        | "archived"
        | "damaged"
        | "limit_lost"
        | "app_unusable"
        | "not_in_app"
      >;
    };

function causeOfBlocker(reason: Blocker, { workspace, settings, inForce }: Situation, { session }: Draft): Cause {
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
      return session.links.some(isUnreadable) ? { kind: "unreadable" } : { kind: "damaged", needsCopy: true };
    case "damaged":
      return { kind: "damaged", needsCopy: false };
    default:
      return { kind: reason };
  }
}

/** Choosing a mode also gives up a limit that no plain mode has, so that is never asked as if it only narrowed. */
function causeInApp(situation: Situation, options: MigrationOptions, { named, permissions }: Draft): Cause[] {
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

function causesOfRefusal(situation: Situation, options: MigrationOptions, refusal: Refusal, draft?: Draft): Cause[] {
  if (!draft) return refusal.reason === "ambiguous" ? [] : [{ kind: options.recap ? "other" : "missing" }];
  const blockers = [...(refusal.blockers ?? []), ...blockersOutside(situation)];
  const causes = [
    ...blockers.map(({ reason }) => causeOfBlocker(reason, situation, draft)),
    ...causeInApp(situation, options, draft),
  ];
  return causes.length > 0 ? causes : [{ kind: "other" }];
}

/** Doubt about some turns refuses no plan, but is still worth a question. */
export function causesOf(situation: Situation, options: MigrationOptions, plan: Plan): Cause[] {
  const { isContested, inForce, hasFoundLink } = situation;
  const isAnswered = options.withoutCandidates || options.recap;
  const doubts: Cause[] =
    isContested && !inForce && !isAnswered ? [{ kind: "ambiguous", canGoOnWithout: hasFoundLink }] : [];
  const refusing = "refusal" in plan ? causesOfRefusal(situation, options, plan.refusal, plan.draft) : [];
  const causes = uniqBy([...doubts, ...refusing], ({ kind }) => kind);
  return sortBy(causes, [({ kind }) => CAUSE_KINDS.indexOf(kind)]);
}

export function whyAppIsUnusable(causes: Cause[]): string | undefined {
  return causes.flatMap((cause) => (cause.kind === "app_unusable" ? cause.detail : []))[0];
}
