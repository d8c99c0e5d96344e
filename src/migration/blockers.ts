// What has to be dealt with before a conversation can be migrated or continued, each with its way out.
import { sumBy } from "es-toolkit";
import { GATEWAY_PROVIDER } from "../codex/provider.ts";
import type { CodexSettings } from "../codex/settings.ts";
import type { Blocker, Conversation } from "../protocol/schemas.ts";
import { UNKNOWN_PROCESS } from "../rollouts/holders/holder-scan.ts";
import { ROLLOUT_LIMITS } from "../rollouts/limits.ts";
import { formatCount } from "../shared/format-text.ts";
import { type ChainLink, laterTurnsOf } from "./chain.ts";
import type { Layout } from "./layout.ts";
import type { SessionMethod } from "./session-method.ts";
import type { MigrationOptions, Situation } from "./situation.ts";

/** The part of a session plan on which its blockers depend. */
type SessionToCheck = { method: SessionMethod; links: ChainLink[]; last: ChainLink; layout: Layout };
export type BlockerList = Conversation["blockers"];
/** The message for each blocker, or false where that blocker does not apply. */
type BlockerMessages = Partial<Record<Blocker, string | false>>;

const ON_CURRENT_PROVIDER = "migrate with --use-current-provider to continue a copy";

function toBlockerList(messages: BlockerMessages): BlockerList {
  return Object.entries(messages).flatMap(([reason, message]) =>
    message ? [{ reason: reason as Blocker, message }] : [],
  );
}

/** Whether a link is so old, damaged or large that not even a copy of it could be loaded by today's Codex. */
export function isLinkUnreadable({ header, isTooLarge }: ChainLink): boolean {
  return header.format === "bare" || header.format === "unreadable" || isTooLarge;
}

function describeHeaderFlaw({ id, header }: ChainLink): string | false {
  if (header.hasByteOrderMark) return "begins with a byte-order mark";
  return header.id !== id && "has another id in its header";
}

function describeFormatProblem(link: ChainLink, { method, last }: SessionToCheck): string | false {
  const { id, header } = link;
  if (header.format === "bare") {
    const wayOut =
      id === last.id
        ? "Migrate with --recap to go on from its text alone."
        : "Migrate with --recap to give the model its text, or with --strategy takeover to go on without it.";
    return `Session ${id} is in the format of Codex 0.31 and earlier, which today's Codex cannot load. ${wayOut}`;
  }
  if (header.format === "unreadable") {
    return `Session ${id} has lost its header, so Codex cannot load it. Restore the file from a backup.`;
  }
  const flaw = method === "takeover" && describeHeaderFlaw(link);
  return flaw && `Session ${id} ${flaw}, so Codex cannot load it. Migrate with --strategy stitch to load a clean copy.`;
}

export function describeHeldSession({ id, holders }: Pick<ChainLink, "id" | "holders">): string {
  const pids = holders.filter((pid) => pid !== UNKNOWN_PROCESS).join(", ");
  return `Another program${pids && ` (process ${pids})`} has session ${id} open. Close the conversation there, then try again.`;
}

function describeLinkInUse(link: ChainLink, { method }: SessionToCheck): string | false {
  const { holders, isCut, isTaken, isMidTask, header } = link;
  // Where the conversation's part of a link has ended, later writes to the file cannot change what is copied.
  const hasEnded = isCut || isTaken;
  // Whatever is said in a migrated session after it was copied goes into the next migration.
  const isIdleMigrated = (header.isStitch || laterTurnsOf(link).length > 0) && !isMidTask;
  // A holder that cannot be named may be the bridge's own runtime, which the user has no way to close.
  const isIdleAndUnnamed = holders.every((pid) => pid === UNKNOWN_PROCESS) && !isMidTask;
  const canBeCopied = hasEnded || isIdleMigrated || isIdleAndUnnamed;
  if (holders.length === 0 || (method === "stitch" && canBeCopied)) return false;
  return describeHeldSession(link);
}

function describeLinkDamage(link: ChainLink, { layout }: SessionToCheck): string | false {
  const lost = sumBy(layout.steps, (step) => (step.link === link && !step.isSummarised ? step.piece.lost : 0));
  return (
    lost > 0 &&
    `Session ${link.id} has lost ${formatCount(lost, "record")} that the model would have seen. Restore the file from a backup, or migrate with --accept-loss.`
  );
}

function describeMissingWorkspace({ path, realPath }: Situation["workspace"]): string | false {
  return realPath === null && `The workspace ${path} does not exist. Restore it, or migrate with --cwd FOLDER.`;
}

export function describeArchivedSession(id: string): string {
  return `Session ${id} is archived. Migrate with --unarchive, or run: codex unarchive ${id}`;
}

/**
 * Describes sessions that ran on another provider than the selected one. Selecting the old provider again is offered as
 * a way out only if the whole conversation ran on it.
 */
function describeProviderProblems(
  sessions: Pick<ChainLink, "id" | "provider">[],
  settings: CodexSettings,
): BlockerMessages {
  const { provider: selected, providers: configured } = settings;
  const foreign = sessions.findLast(({ provider }) => provider !== null && provider !== selected);
  if (selected === null || !foreign?.provider) return {};
  const { id, provider } = foreign;
  const isOnlyOne = sessions.every((session) => (session.provider ?? provider) === provider);
  const isConfigured = provider === GATEWAY_PROVIDER || configured.includes(provider);
  const wayBack = isConfigured
    ? `Select "${provider}" again`
    : `Define [model_providers.${provider}] in Codex's config.toml and select it`;
  const waysOut = isOnlyOne
    ? `${wayBack}, or ${ON_CURRENT_PROVIDER} on "${selected}".`
    : `It also ran on another, so ${ON_CURRENT_PROVIDER} of all of it on "${selected}".`;
  const cause = isConfigured ? `but "${selected}" is selected` : "which Codex does not have";
  const message = `Session ${id} ran on the model provider "${provider}", ${cause}. ${waysOut}`;
  return isConfigured ? { provider_changed: message } : { provider_not_configured: message };
}

export function findMigrationBlockers(
  plan: SessionToCheck,
  { workspace, settings }: Situation,
  options: MigrationOptions,
): BlockerList {
  const { method, links, last } = plan;
  const firstProblem = (problem: (link: ChainLink) => string | false): string | false =>
    links.map(problem).find(Boolean) ?? false;
  return toBlockerList({
    config_invalid: settings.refusal ?? false,
    damaged: !options.acceptLoss && firstProblem((link) => describeLinkDamage(link, plan)),
    archived: method === "takeover" && last.file.isArchived && !options.unarchive && describeArchivedSession(last.id),
    in_use: firstProblem((link) => describeLinkInUse(link, plan)),
    ...(!options.useCurrentProvider && describeProviderProblems(links, settings)),
    unloadable_format: firstProblem((link) => describeFormatProblem(link, plan)),
    workspace_missing: describeMissingWorkspace(workspace),
    too_large: firstProblem(
      ({ id, isTooLarge }) =>
        isTooLarge &&
        `Session ${id} is past the limit of ${ROLLOUT_LIMITS}, so it cannot be read whole. Migrate with --recap to go on from its text alone.`,
    ),
  });
}

function describeLoadProblem({ id, header, isMisfiled, hasUnnumberedLines }: ChainLink): string | false {
  const wayOut = "Migrate again to load a copy.";
  if (isMisfiled) return `Codex still looks for session ${id} where it was before it was moved. ${wayOut}`;
  if (header.format === "unreadable") return `Session ${id} has lost its header. ${wayOut}`;
  return hasUnnumberedLines && `An older Codex has written to session ${id}, and today's cannot resume it. ${wayOut}`;
}

/** Finds what has come in the way of continuing a session since it was migrated. */
export function findBlockersSinceMigration(session: ChainLink, settings: CodexSettings): BlockerList {
  const { id, resumesOn: provider } = session;
  return toBlockerList({
    archived: session.file.isArchived && describeArchivedSession(id),
    unloadable_format: describeLoadProblem(session),
    // A gateway is set by one client, and other clients cannot tell whether it still is, so it never blocks here.
    ...(provider !== GATEWAY_PROVIDER && describeProviderProblems([{ id, provider }], settings)),
  });
}

export function blockersOfGoneSession(id: string, canBeRemade: boolean): BlockerList {
  const remedy = canBeRemade ? ", or migrate again to make a new one from the sessions that are left" : "";
  return toBlockerList({ damaged: `The migrated session ${id} is gone from Codex's home. Restore its file${remedy}.` });
}

/** Finds the blockers that lie outside any session: an invalid configuration, and a missing workspace. */
export function findBlockersOutsideSession({ workspace, settings }: Situation): BlockerList {
  return toBlockerList({
    config_invalid: settings.refusal ?? false,
    workspace_missing: describeMissingWorkspace(workspace),
  });
}
