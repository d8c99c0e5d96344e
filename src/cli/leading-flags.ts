// The launcher loads this, so it imports no definition of a command. A test compares the two.
import { parseArgs } from "node:util";

const SWITCH = { type: "boolean" } as const;
const WITH_VALUE = { type: "string" } as const;

export const OWN_FLAGS: Record<string, { type: "boolean" | "string"; short?: string }> = {
  "accept-loss": SWITCH,
  all: SWITCH,
  backup: WITH_VALUE,
  cwd: WITH_VALUE,
  "drop-images": SWITCH,
  "drop-reasoning": SWITCH,
  "dry-run": SWITCH,
  forget: SWITCH,
  help: { ...SWITCH, short: "h" },
  into: WITH_VALUE,
  json: SWITCH,
  map: WITH_VALUE,
  mode: WITH_VALUE,
  output: { ...WITH_VALUE, short: "o" },
  recap: SWITCH,
  refused: SWITCH,
  repair: SWITCH,
  search: WITH_VALUE,
  source: WITH_VALUE,
  status: WITH_VALUE,
  strategy: WITH_VALUE,
  unarchive: SWITCH,
  "use-current-provider": SWITCH,
  yes: { ...SWITCH, short: "y" },
};

/** No client adds one of these. */
const ASKS_FOR_OUTPUT = /^(-h|--help|-V|--version|--json)$/;

/** A word that follows a flag of someone else's may be that flag's value, and so is no subcommand. */
export function placeOfSubcommand(args: string[]): number | undefined {
  const { tokens } = parseArgs({ args, options: OWN_FLAGS, strict: false, tokens: true });
  const next = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(OWN_FLAGS, token.name));
  return next?.kind === "positional" ? next.index : undefined;
}

/** Like codex-acp, the agent ignores the flags that clients add, such as AionUi's --experimental-acp. */
export function areClientFlags(args: string[]): boolean {
  return placeOfSubcommand(args) === undefined && !args.some((arg) => ASKS_FOR_OUTPUT.test(arg));
}

export function withSubcommandFirst(args: string[]): string[] {
  const at = placeOfSubcommand(args);
  return at === undefined ? args : [...args.slice(at, at + 1), ...args.toSpliced(at, 1)];
}
