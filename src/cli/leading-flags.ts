// Finds the subcommand among the arguments, even after flags, as in `--json status`. The launcher needs this before it
// can start codex-acp, so the flags are listed here rather than imported with the subcommands.
// test/cli/leading-flags.test.ts checks that the two agree.
import { parseArgs } from "node:util";

const SWITCH = { type: "boolean" } as const;
const WITH_VALUE = { type: "string" } as const;

/** Every flag of every subcommand, in the form that Node's `parseArgs` takes. */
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

/** The flags that show that a person or a script is calling: no ACP client adds one of them. */
const ASKS_FOR_OUTPUT = /^(-h|--help|-V|--version|--json)$/;

/**
 * Gives the index of the subcommand in `args`, if only the bridge's own flags come before it. A word after an unknown
 * flag may be that flag's value, so `--profile demo` names no subcommand.
 */
export function placeOfSubcommand(args: string[]): number | undefined {
  const { tokens } = parseArgs({ args, options: OWN_FLAGS, strict: false, tokens: true });
  const next = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(OWN_FLAGS, token.name));
  return next?.kind === "positional" ? next.index : undefined;
}

/**
 * Whether `args` are only flags that an ACP client may have added, such as AionUi's --experimental-acp. The agent
 * ignores those, as codex-acp does.
 */
export function areClientFlags(args: string[]): boolean {
  return placeOfSubcommand(args) === undefined && !args.some((arg) => ASKS_FOR_OUTPUT.test(arg));
}

export function withSubcommandFirst(args: string[]): string[] {
  const at = placeOfSubcommand(args);
  return at === undefined ? args : [...args.slice(at, at + 1), ...args.toSpliced(at, 1)];
}
