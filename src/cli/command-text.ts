// The command that carries out some advice. Apart from the bridge's own ids it holds only what the user has typed.
import { uniq } from "es-toolkit";
import { wordsFor } from "../migration/flags.ts";
import type { MigrationOptions } from "../migration/situation.ts";
import type { Advice } from "../operations/advice.ts";
import { shellWords } from "./client-settings.ts";
import type { CommandOptions } from "./selection.ts";

function answerIdsOf({ answers }: Advice, areRecommended: boolean): string {
  return answers.flatMap(({ id, isRecommended }) => (isRecommended === areRecommended ? id : [])).join();
}

/** Conversations can share a command only if this is the same for all, since a flag holds for each that is named. */
export function keyOfCommand(advice: Advice): string {
  return `${advice.options.into} ${Boolean(advice.options.recap)} ${answerIdsOf(advice, false)}`;
}

/** `--yes` gives each conversation its own recommended answers, where one set of flags could not. */
export function commandFor(group: Advice[], given: CommandOptions, platform: NodeJS.Platform): string {
  const answers = group.flatMap((advice) => advice.answers);
  const areAnsweredAlike = uniq(group.map((advice) => answerIdsOf(advice, true))).length === 1;
  const needsYes = !areAnsweredAlike || answers.some(({ id }) => id === "stand_in");
  const typed = answers.filter(({ isRecommended }) => !(isRecommended && needsYes)).map(({ options }) => options);
  const cwd = group.some(({ options }) => options.cwd === given.cwd) ? given.cwd : undefined;
  const options: MigrationOptions = Object.assign({}, group[0]?.options, { cwd }, ...typed);
  const moves = (given.map ?? []).flatMap(({ from, to }) => ["--map", `${from}=${to}`]);
  const ids = group.map(({ conversationId }) => conversationId);
  return shellWords(
    ["codex-bridge", "migrate", ...ids, ...wordsFor(options), ...moves, ...(needsYes ? ["--yes"] : [])],
    platform,
  );
}
