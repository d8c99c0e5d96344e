// What the words after `npm start` mean.
import { findSubcommandIndex, OWN_FLAGS } from "./leading-flags.ts";

const ASKS_ABOUT_PROGRAM = /^(-h|--help|-V|--version)$/;

/** Alone, or with only flags, it is the guided command. */
export function withDefaultSubcommand(words: string[]): string[] {
  const hasSubcommand = findSubcommandIndex(words) !== undefined;
  return hasSubcommand || words.some((word) => ASKS_ABOUT_PROGRAM.test(word)) ? words : ["migrate", ...words];
}

/**
 * npm keeps each flag that comes before `--`, and only notes it in a variable, so `npm start migrate --dry-run` would
 * really migrate. `--yes` is not looked for: many machines set it for npm itself, and without it the bridge only asks more.
 */
export function findFlagsKeptByNpm(env: NodeJS.ProcessEnv): string[] {
  const wasKept = (flag: string): boolean => Boolean(env[`npm_config_${flag.replaceAll("-", "_")}`]);
  return Object.keys(OWN_FLAGS)
    .filter((flag) => flag !== "yes" && wasKept(flag))
    .map((flag) => `--${flag}`);
}
