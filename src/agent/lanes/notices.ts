// The texts that the lanes show to the user, before a thread's first reply or after a failed turn.

import type { Inspection } from "../../conversations/inspection.ts";
import { describeFidelity, listLiftingFlags } from "../../migration/describe-migration.ts";
import type { Conversation, Migration, Status } from "../../protocol/schemas.ts";
import { formatCount } from "../../shared/format-text.ts";
import { toPreservedId } from "../../shared/ids.ts";
import { escapeMarkdown, inlineCode } from "../../shared/markdown.ts";
import type { LostLimits } from "../../shared/permissions/lost-limits.ts";
import { EVERYWHERE, SLASH_TMP, TMPDIR, UNKNOWN_PLACE } from "../../shared/permissions/policy.ts";
import { type ReadOnlyReason, type TurnWorkspace, turnPermissions } from "../../shared/permissions/turn-permissions.ts";
import { isStandIn } from "../../shared/stand-in.ts";
import type { MigrationRecord } from "../../store/migrations.ts";
import { toUserDecisions } from "../../store/threads-and-choices.ts";
import { formatChatLosses } from "../chat/losses.ts";
import { adviseOnForgottenTurns } from "../chat/next-step.ts";
import type { EffectiveSettings } from "../session/effective-settings.ts";

const PLACE_NAMES = new Map([
  [EVERYWHERE, "outside the places that it names"],
  [SLASH_TMP, "under `/tmp`"],
  [TMPDIR, "in the temporary folder"],
  [UNKNOWN_PLACE, "in the folders that Codex's configuration, which cannot be read, may add"],
]);

export const MODEL_REFUSED =
  "The model that this conversation runs on is not available to this account. Choose another in the model picker and send your message again. The context is kept.";

const HOW_TO_KEEP_ASKING =
  "Only the legacy runtime can ask before every command. While that still has a model to run, `/migrate undo` goes back to it.";

const HOW_TO_KEEP_DENIAL =
  "To keep a file unreadable, deny it in the profile that `default_permissions` names in Codex's configuration, and open this conversation again.";

export const GOAL_PAUSED =
  "This conversation's goal is paused, because it would have gone on with wider permissions than the mode. Send `/goal resume` to continue it.";

export const GOAL_PAUSED_FOR_MODEL =
  "This conversation's goal is paused, because it would have gone on with another model. Send `/goal resume` to continue it.";

export const NO_LEGACY_MODEL =
  "This conversation still runs on the legacy runtime, an old Codex. ChatGPT no longer offers that any model, so it can go on only once it is migrated.";

/** This text has no Markdown, because it goes into an error, which clients show as plain text. */
export const LEGACY_MODEL_REFUSED =
  "The turn failed, because the service does not offer this model to the legacy runtime, an old Codex. Choose another model, or send /migrate to go on in today's Codex.";

const STILL_INDEXING = "The bridge is still looking for them. Send `/migrate` to wait for that, and give them back.";

function phrasePolicyPlace(place: string): string {
  return PLACE_NAMES.get(place) ?? `in ${inlineCode(place)}`;
}

function phraseRestriction(restriction: ReadOnlyReason, cwd: string): string {
  switch (restriction.kind) {
    case "other-folder":
      return `Codex runs in ${inlineCode(cwd)}, which is not the conversation's own folder`;
    case "unknown-policy":
      return "the permissions of its last turn are not on record";
    case "write":
      return `its last turn could not write ${phrasePolicyPlace(restriction.place)}, and the next wider mode could`;
    case "read":
      return `its last turn could not read ${phrasePolicyPlace(restriction.place)}, and Codex's configuration no longer denies that`;
    case "network":
      return "its last turn had no network access";
    case "approval":
      return "its last turn asked for more approvals than a wider mode would";
  }
}

export function noConsentNotice({ needsConsent, lostDenials }: LostLimits): string {
  return [
    `Your message was not sent. Send it again and agree${lostDenials.length > 0 ? "" : ", or choose a mode"}.`,
    ...(lostDenials.length > 0 ? [HOW_TO_KEEP_DENIAL] : []),
    ...(needsConsent ? [HOW_TO_KEEP_ASKING] : []),
  ].join(" ");
}

export function folderNotices({ cwd, isElsewhere }: TurnWorkspace): string[] {
  if (!isElsewhere || isStandIn(cwd)) return [];
  return [`Codex works in the conversation's own folder, ${inlineCode(cwd)}, and not in this one.`];
}

/** Says why a thread may do less than its user expects, and in which folder it runs if that is a surprise. */
export function permissionNotices({ restriction, precedent: { workspace } }: EffectiveSettings): string[] {
  const { cwd, standing } = workspace;
  if (isStandIn(cwd)) {
    return [
      `This conversation's folder was gone, so Codex works in an empty one${restriction ? ", read-only" : ""}: ${inlineCode(cwd)}. Send \`/migrate --cwd FOLDER\` to give it a real one, or \`/migrate\` if its own is back.`,
    ];
  }
  if (restriction) {
    const why = `This conversation is read-only, because ${phraseRestriction(restriction, cwd)}. Choose another mode to allow more.`;
    return [...folderNotices(workspace), why];
  }
  return standing === "other"
    ? [`Codex runs in ${inlineCode(cwd)}, which is not the conversation's own folder.`]
    : folderNotices(workspace);
}

/**
 * Says that the thread's mode is narrower than its conversation's. A thread never widens by itself, not even when an
 * answer has just given its conversation a session or a folder.
 */
export function narrowerThreadNotices({ mode, precedent, choices }: EffectiveSettings): string[] {
  const own = turnPermissions(precedent, toUserDecisions(choices), undefined).mode;
  return own === mode
    ? []
    : [`This thread stays ${mode}. Choose the mode ${inlineCode(own)} for all that the conversation may do.`];
}

export function forgottenTurnsNotice({ conversation, isIndexing }: Inspection): string {
  const turns = formatCount(conversation.turns.total, "turn");
  const wayBack = isIndexing ? STILL_INDEXING : adviseOnForgottenTurns(conversation);
  return `The model does not have the earlier turns of this conversation (${turns}): the legacy runtime forgets them when it restarts. ${wayBack}`;
}

export function legacyModelNotice(asked: string, current: string): string {
  return `ChatGPT does not offer ${inlineCode(asked)} to the legacy runtime, so it answers with ${inlineCode(current)}.`;
}

/** Says how to go on after a prompt was not sent to the legacy runtime. */
export function notSentNotice({ conversation, isIndexing }: Inspection): string {
  const { status, blockers, conversationId } = conversation;
  const waysOn: Record<Status, string> = {
    ready_for_migration: "Send `/migrate`, and then your message again.",
    resolved: `Send \`/migrate\` once this is dealt with: ${blockers.map(({ message }) => escapeMarkdown(message)).join(" ")}`,
    ambiguous: "Send `/migrate` to choose the session that holds its turns.",
    missing:
      "No session of it is left in Codex's home. Send `/recap` to go on from its text, and then your message again.",
    migrated: `Go on in the migrated conversation, ${inlineCode(conversationId)}.`,
  };
  return `Your message was not sent. ${waysOn[isIndexing ? "ready_for_migration" : status]}`;
}

export function partialNotice({ losses, turns }: Pick<Migration, "losses"> & Partial<Migration>): string {
  const fidelity = turns ? describeFidelity({ fidelity: "partial", turns }) : "partial";
  return `The model does not have all that was said before: this migration is ${fidelity}.${formatChatLosses({ losses, turns })}`;
}

export function otherWindowNotice(turns: number): string {
  return `This conversation has gained ${formatCount(turns, "turn")} in another window, which the model does not have here. Close it there and send \`/migrate\` to join them.`;
}

/**
 * Says why codex-acp would not open a migrated session, and what to do about it. The text has no Markdown, because it
 * goes into an error, which clients show as plain text.
 */
export function describeLoadFailure(blockers: Conversation["blockers"], cause: string): string {
  if (blockers.length === 0) return `${cause} Send /migrate undo to go back to the legacy conversation.`;
  const command = ["/migrate", ...listLiftingFlags(blockers, true)].join(" ");
  return `${blockers.map(({ message }) => message).join(" ")} In this chat, send: ${command}`;
}

export function laterTurnsNotice({ conversationId, legacyTurns }: MigrationRecord, total: number): string {
  return (
    `The legacy conversation has gained ${formatCount(total - legacyTurns, "turn")} since it was migrated, which the model does not have here. ` +
    `Open ${inlineCode(toPreservedId(conversationId))} to read them, or send \`/migrate\` to join them to this conversation.`
  );
}
