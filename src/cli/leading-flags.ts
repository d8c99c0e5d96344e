// Finds the subcommand among the arguments, even after flags, as in `--json status`. The launcher needs this before it
// can start codex-acp, so the flags are listed here rather than imported with the subcommands.
// test/cli/leading-flags.test.ts checks that the two agree.
import { parseArgs } from "node:util";

const FLAG_WITHOUT_VALUE = { type: "boolean" } as const;
const FLAG_WITH_VALUE = { type: "string" } as const;

/** Every flag of every subcommand, in the form that Node's `parseArgs` takes. */
export const OWN_FLAGS: Record<string, { type: "boolean" | "string"; short?: string }> = {
  "accept-loss": FLAG_WITHOUT_VALUE,
  all: FLAG_WITHOUT_VALUE,
  backup: FLAG_WITH_VALUE,
  cwd: FLAG_WITH_VALUE,
  "drop-images": FLAG_WITHOUT_VALUE,
  "drop-reasoning": FLAG_WITHOUT_VALUE,
  "dry-run": FLAG_WITHOUT_VALUE,
  forget: FLAG_WITHOUT_VALUE,
  help: { ...FLAG_WITHOUT_VALUE, short: "h" },
  into: FLAG_WITH_VALUE,
  json: FLAG_WITHOUT_VALUE,
  map: FLAG_WITH_VALUE,
  mode: FLAG_WITH_VALUE,
  output: { ...FLAG_WITH_VALUE, short: "o" },
  recap: FLAG_WITHOUT_VALUE,
  refused: FLAG_WITHOUT_VALUE,
  repair: FLAG_WITHOUT_VALUE,
  search: FLAG_WITH_VALUE,
  source: FLAG_WITH_VALUE,
  status: FLAG_WITH_VALUE,
  strategy: FLAG_WITH_VALUE,
  unarchive: FLAG_WITHOUT_VALUE,
  "use-current-provider": FLAG_WITHOUT_VALUE,
  yes: { ...FLAG_WITHOUT_VALUE, short: "y" },
};

/** The flags that show that a person or a script is calling: no ACP client adds one of them. */
const FLAG_THAT_ASKS_FOR_OUTPUT = /^(-h|--help|-V|--version|--json)$/;

/**
 * Gives the index of the subcommand in `args`, if only the bridge's own flags come before it. A word after an unknown
 * flag may be that flag's value, so `--profile demo` names no subcommand.
 */
export function findSubcommandIndex(args: string[]): number | undefined {
  const { tokens } = parseArgs({ args, options: OWN_FLAGS, strict: false, tokens: true });
  const next = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(OWN_FLAGS, token.name));
  return next?.kind === "positional" ? next.index : undefined;
}

/**
 * Whether `args` are only flags that an ACP client may have added, such as AionUi's --experimental-acp. The agent
 * ignores those, as codex-acp does.
 */
export function areClientFlags(args: string[]): boolean {
  return findSubcommandIndex(args) === undefined && !args.some((arg) => FLAG_THAT_ASKS_FOR_OUTPUT.test(arg));
}

export function withSubcommandFirst(args: string[]): string[] {
  const at = findSubcommandIndex(args);
  return at === undefined ? args : [...args.slice(at, at + 1), ...args.toSpliced(at, 1)];
}
