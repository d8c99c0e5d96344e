import { runDemo } from "../../demo/run-demo.ts";
import { type Context, Exit, type ExitCode } from "../context.ts";

export async function demo({ terminal, json, programs }: Context): Promise<ExitCode> {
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
