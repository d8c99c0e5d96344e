import type { Blocker, Conversation } from "../protocol/schemas.ts";
import { ROLLOUT_LIMITS } from "../rollouts/limits.ts";
import { count } from "../shared/wording.ts";
import type { ChainLink } from "./chain.ts";
import type { MigrationOptions, Plan, Situation } from "./plan.ts";

type Steps = Pick<Plan, "method" | "links" | "last">;

function formatProblem({ id, header }: ChainLink, { method, last }: Steps): string | false {
  if (header.format === "bare") {
    const wayOut =
      id === last.id
        ? "Continue the conversation on the legacy runtime."
        : "Migrate with --strategy takeover to go on without it.";
    return `Session ${id} is in the format of Codex 0.31 and earlier, which today's Codex cannot load. ${wayOut}`;
  }
  if (header.format === "unreadable") {
    return `Session ${id} has lost its header, so Codex cannot load it. Restore the file from a backup.`;
  }
  const flaw = header.hasByteOrderMark
    ? "begins with a byte-order mark"
    : header.id !== id && "has another id in its header";
  return (
    method === "takeover" &&
    flaw &&
    `Session ${id} ${flaw}, so Codex cannot load it. Migrate with --strategy stitch to load a clean copy.`
  );
}

function useProblem({ id, holders, isCut, isTaken }: ChainLink, { method }: Steps): string | false {
  // What is copied of a link that has ended cannot change, whoever writes after that point.
  if (holders.length === 0 || (method === "stitch" && (isCut || isTaken))) return false;
  const pids = holders.filter((pid) => pid > 0).join(", ");
  return `Another program${pids && ` (process ${pids})`} has session ${id} open. Close the conversation there, then try again.`;
}

/** What stands in the way of a migration, each with what to do about it. */
export function blockersFor(
  steps: Steps,
  { workspace, config }: Situation,
  options: MigrationOptions,
): Conversation["blockers"] {
  const { method, links, last } = steps;
  const { provider } = last.header;
  const eachLink = (problem: (link: ChainLink) => string | false): string | false =>
    links.map(problem).find(Boolean) ?? false;
  const messages: Record<Blocker, string | false> = {
    damaged:
      !options.acceptLoss &&
      eachLink(
        ({ id, lostRecords }) =>
          lostRecords > 0 &&
          `Session ${id} has lost ${count(lostRecords, "record")} that the model would have seen. Restore the file from a backup, or migrate with --accept-loss (acceptLoss).`,
      ),
    archived:
      method === "takeover" &&
      last.file.isArchived &&
      !options.unarchive &&
      `Session ${last.id} is archived. Migrate with --unarchive (unarchive), or run: codex unarchive ${last.id}`,
    in_use: eachLink((link) => useProblem(link, steps)),
    provider_not_configured:
      provider !== null &&
      !config.providers.includes(provider) &&
      `Session ${last.id} used the model provider "${provider}". Add [model_providers.${provider}] to Codex's config.toml again.`,
    unloadable_format: eachLink((link) => formatProblem(link, steps)),
    workspace_missing:
      !workspace.exists &&
      `The workspace ${workspace.path} does not exist. Restore it, or migrate with --cwd FOLDER (cwd).`,
    too_large: eachLink(
      ({ id, isTooLarge }) =>
        isTooLarge &&
        `Session ${id} is past the limit of ${ROLLOUT_LIMITS}, so it cannot be migrated. Continue the conversation on the legacy runtime.`,
    ),
  };
  return Object.entries(messages).flatMap(([reason, message]) =>
    message ? [{ reason: reason as Blocker, message }] : [],
  );
}
