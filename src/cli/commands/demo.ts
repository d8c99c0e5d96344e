import { runDemo } from "../../demo/run-demo.ts";
import { type CommandContext, Exit, type ExitCode } from "../command-context.ts";

export async function runDemoSubcommand({ terminal, json, programs }: CommandContext): Promise<ExitCode> {
  const narrator = {
    step: (text: string): void => {
      if (json) return;
      terminal.line();
      terminal.line({ text, tone: "bold" });
    },
    detail: (text: string): void => {
      if (!json) terminal.indented(1, text);
    },
  };
  const result = await runDemo(programs, narrator);
  if (json) terminal.json(result);
  return Exit.done;
}
