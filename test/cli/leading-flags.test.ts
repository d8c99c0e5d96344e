import { Command } from "commander";
import { expect, test } from "vitest";
import { areClientFlags, OWN_FLAGS, withSubcommandFirst } from "../../src/cli/leading-flags.ts";
import { defineCommands } from "../../src/cli/program.ts";

test("the launcher knows every flag of every subcommand", () => {
  const program = new Command();
  defineCommands(program);
  const options = program.commands.flatMap((command) => command.createHelp().visibleOptions(command));
  const flags = options.map(({ long, short, required }) => [
    long.slice(2),
    { type: required ? "string" : "boolean", short: short?.slice(1) },
  ]);
  expect(OWN_FLAGS).toEqual(Object.fromEntries(flags));
});

test.for([
  ["status --json", "status --json"],
  ["--json show c0ffee", "show --json c0ffee"],
  ["--search status status", "status --search status"],
  ["--cwd=/work -y migrate", "migrate --cwd=/work -y"],
  ["-o page.html report", "report -o page.html"],
  ["--help undo", "undo --help"],
  ["--version", "--version"],
  ["--json --experimental-acp status", "--json --experimental-acp status"],
])("%j is run as %j", ([typed, run]) => {
  expect(areClientFlags(typed.split(" "))).toBe(false);
  expect(withSubcommandFirst(typed.split(" ")).join(" ")).toBe(run);
});

test.for(["--experimental-acp", "--profile demo", "-c model=o3", "--cwd /work", "--mode cli --acp"])(
  "%j starts the agent",
  (typed) => {
    expect(areClientFlags(typed.split(" "))).toBe(true);
  },
);
