// The answers to each cause. An answer is a set of options, so the plan that it leads to can be shown beforehand.
import { READ_ONLY } from "../shared/permissions/modes.ts";
import { standInFor } from "../shared/stand-in.ts";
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
export type Answer = { id: AnswerId; options: MigrationOptions; isRecommended: boolean };

function recommended(id: AnswerId, options: MigrationOptions): Answer {
  return { id, options, isRecommended: true };
}

function offered(id: AnswerId, options: MigrationOptions): Answer {
  return { id, options, isRecommended: false };
}

const TEXT_ALONE = offered("text_alone", { recap: true });
const WRITABLE = offered("workspace_write", { mode: "workspace-write" });
const INTO_CODEX = offered("into_codex", { into: "codex" });

/**
 * Lists the answers to a cause, best first. The terminal and the editor add the answers that have to be looked up or
 * typed, such as a candidate or a folder.
 */
export function answersTo(cause: Cause, stateFolder: string): Answer[] {
  switch (cause.kind) {
    case "ambiguous":
      return cause.canGoOnWithout
        ? [recommended("without_doubtful", { withoutCandidates: true }), TEXT_ALONE]
        : [TEXT_ALONE];
    case "missing":
    case "unreadable":
      return [TEXT_ALONE];
    case "folder_gone":
      return [recommended("stand_in", { cwd: standInFor(cause.folder, stateFolder) })];
    case "other_provider":
      return [recommended("on_selected_provider", { useCurrentProvider: true, agreedProvider: cause.selected })];
    case "archived":
      return cause.canBeCopied
        ? [recommended("copy", { strategy: "stitch" }), offered("unarchive", { unarchive: true })]
        : [recommended("unarchive", { unarchive: true })];
    case "damaged":
      return [recommended("without_damaged", cause.needsCopy ? { strategy: "stitch" } : { acceptLoss: true })];
    case "limit_lost":
      return [offered("read_only", { mode: READ_ONLY })];
    case "asks_every_command":
    case "wider_in_app":
      return [recommended("read_only", { mode: READ_ONLY }), WRITABLE];
    case "not_in_app":
      return [INTO_CODEX];
    case "app_unusable":
    case "config_invalid":
    case "in_use":
    case "other":
      return [];
  }
}
