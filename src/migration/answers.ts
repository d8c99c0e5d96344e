// The answers to each cause. An answer is a set of options, so the plan that it leads to can be shown beforehand.
import { READ_ONLY } from "../shared/permissions/modes.ts";
import { makeStandInPath } from "../shared/stand-in.ts";
import type { Cause } from "./causes.ts";
import type { MigrationOptions } from "./situation.ts";

export type AnswerId =
  | "without_doubtful"
  | "text_alone"
  | "stand_in"
  | "on_selected_provider"
  | "copy"
  | "unarchive"
  | "without_damaged"
  | "read_only"
  | "workspace_write"
  | "into_codex";

/**
 * A recommended answer never chooses a candidate, quotes a transcript, widens a permission or writes to another app.
 */
export type CauseAnswer = { id: AnswerId; options: MigrationOptions; isRecommended: boolean };

function recommendedAnswer(id: AnswerId, options: MigrationOptions): CauseAnswer {
  return { id, options, isRecommended: true };
}

function offeredAnswer(id: AnswerId, options: MigrationOptions): CauseAnswer {
  return { id, options, isRecommended: false };
}

const TEXT_ALONE_ANSWER = offeredAnswer("text_alone", { recap: true });
const WORKSPACE_WRITE_ANSWER = offeredAnswer("workspace_write", { mode: "workspace-write" });
const INTO_CODEX_ANSWER = offeredAnswer("into_codex", { into: "codex" });

/**
 * Lists the answers to a cause, best first. The terminal and the editor add the answers that have to be looked up or
 * typed, such as a candidate or a folder.
 */
export function listAnswersTo(cause: Cause, stateFolder: string): CauseAnswer[] {
  switch (cause.kind) {
    case "ambiguous":
      return cause.canGoOnWithout
        ? [recommendedAnswer("without_doubtful", { withoutCandidates: true }), TEXT_ALONE_ANSWER]
        : [TEXT_ALONE_ANSWER];
    case "missing":
    case "unreadable":
      return [TEXT_ALONE_ANSWER];
    case "folder_gone":
      return [recommendedAnswer("stand_in", { cwd: makeStandInPath(cause.folder, stateFolder) })];
    case "other_provider":
      return [recommendedAnswer("on_selected_provider", { useCurrentProvider: true, agreedProvider: cause.selected })];
    case "archived":
      return cause.canBeCopied
        ? [recommendedAnswer("copy", { strategy: "stitch" }), offeredAnswer("unarchive", { unarchive: true })]
        : [recommendedAnswer("unarchive", { unarchive: true })];
    case "damaged":
      return [recommendedAnswer("without_damaged", cause.needsCopy ? { strategy: "stitch" } : { acceptLoss: true })];
    case "limit_lost":
      return [offeredAnswer("read_only", { mode: READ_ONLY })];
    case "asks_every_command":
    case "wider_in_app":
      return [recommendedAnswer("read_only", { mode: READ_ONLY }), WORKSPACE_WRITE_ANSWER];
    case "not_in_app":
      return [INTO_CODEX_ANSWER];
    case "app_unusable":
    case "config_invalid":
    case "in_use":
    case "other":
      return [];
  }
}
