// What the words after `npm start` mean.
import { findSubcommandIndex, OWN_FLAGS } from "./leading-flags.ts";

const ASKS_ABOUT_PROGRAM = /^(-h|--help|-V|--version)$/;
const NPM_SETTING = "npm_config_";
/** npm keeps unknown flags too. A slip in `--dry-run` or `--mode` would make the command do more than was meant. */
const MISSPELT_SAFEGUARD = /^(dry|mod.?$)/;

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
  const kept = Object.keys(env).filter((name) => name.startsWith(NPM_SETTING) && env[name]);
  const flags = kept.map((name) => name.slice(NPM_SETTING.length).replaceAll("_", "-"));
  const isOwn = (flag: string): boolean => Object.hasOwn(OWN_FLAGS, flag) || MISSPELT_SAFEGUARD.test(flag);
  return flags.filter((flag) => flag !== "yes" && isOwn(flag)).map((flag) => `--${flag}`);
}
