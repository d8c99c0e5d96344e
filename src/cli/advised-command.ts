// Writes the `migrate` command that carries out some advice, for the user to run. Apart from the bridge's own ids, the
// command holds only values that the user has typed.
import { uniq } from "es-toolkit";
import { toFlagWords } from "../migration/flags.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { MigrationAdvice } from "../operations/advice.ts";
import type { MigrateFlags } from "./migration-requests.ts";
import { joinShellWords } from "./shell-words.ts";

function joinAnswerIds({ answers }: MigrationAdvice, wanted: { isRecommended: boolean }): string {
  const matching = answers.filter(({ isRecommended }) => isRecommended === wanted.isRecommended);
  return matching.map(({ id }) => id).join();
}

/**
 * Conversations can share one command only if they have the same key, since a flag applies to every conversation that
 * the command names.
 */
export function commandSharingKey(advice: MigrationAdvice): string {
  const { into, recap } = advice.options;
  return `${into} ${Boolean(recap)} ${joinAnswerIds(advice, { isRecommended: false })}`;
}

/**
 * Whether the recommended answers have to be given by `--yes`, which works them out for each conversation. Flags cannot
 * give them if they differ within the group, or if one is a stand-in, whose path the user has not typed.
 */
function needsYesFlag(group: MigrationAdvice[]): boolean {
  const areAnsweredAlike = uniq(group.map((advice) => joinAnswerIds(advice, { isRecommended: true }))).length === 1;
  const usesStandIn = group.some(({ answers }) => answers.some(({ id }) => id === "stand_in"));
  return !areAnsweredAlike || usesStandIn;
}

/** Writes one command for a `group` whose members have the same `commandSharingKey`. */
export function formatAdvisedCommand(group: MigrationAdvice[], flags: MigrateFlags, platform: NodeJS.Platform): string {
  const needsYes = needsYesFlag(group);
  const answers = group.flatMap((advice) => advice.answers);
  const answersAsFlags = needsYes ? answers.filter(({ isRecommended }) => !isRecommended) : answers;
  // A folder that came from `--map` is given by that flag again, and not as `--cwd`.
  const cwd = group.some(({ options }) => options.cwd === flags.cwd) ? flags.cwd : undefined;
  const options: MigrationOptions = { ...group[0]?.options, cwd };
  for (const answer of answersAsFlags) Object.assign(options, answer.options);

  const ids = group.map(({ conversationId }) => conversationId);
  const moves = (flags.map ?? []).flatMap(({ from, to }) => ["--map", `${from}=${to}`]);
  const words = ["codex-bridge", "migrate", ...ids, ...toFlagWords(options), ...moves];
  if (needsYes) words.push("--yes");
  return joinShellWords(words, platform);
}
