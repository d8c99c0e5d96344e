// Asks the user questions on the terminal. All text goes through `oneLine`, so that a chat's stored text can never move
// the cursor.
import { type CANCEL_SYMBOL, isCancel, log, select, text } from "@clack/prompts";
import type { Say } from "../../language/translator.ts";
import { oneLine } from "../../shared/format-text.ts";
import type { Terminal } from "../terminal.ts";

/** Thrown when the user presses Ctrl-C at a question, or while an app is waited for. */
export class StoppedByUser extends Error {}

export type DialogueChoice<Value> = { value: Value; label: string };

function throwIfStoppedByUser<Value>(answer: Value | typeof CANCEL_SYMBOL): Value {
  if (isCancel(answer)) throw new StoppedByUser();
  return answer as Value;
}

export class Dialogue {
  readonly say: Say;
  readonly #terminal: Terminal;

  constructor(terminal: Terminal, say: Say) {
    this.#terminal = terminal;
    this.say = say;
  }

  /** Prints what the next question is about. The lines stay on the screen, however many answers follow them. */
  tell(lines: string[]): void {
    this.#terminal.endProgress();
    log.message(lines.map(oneLine));
  }

  /** Asks the user to pick one of `choices`. Enter alone picks the first. */
  async choose<Value>(question: string, choices: DialogueChoice<Value>[]): Promise<Value> {
    this.#terminal.endProgress();
    const options = choices.map(({ label }, value) => ({ value, label: oneLine(label) }));
    const message = `${oneLine(question)} (${this.say("guided.keys")})`;
    const index = throwIfStoppedByUser(await select({ message, options, showInstructions: false }));
    return (choices[index] as DialogueChoice<Value>).value;
  }

  async askText(question: string): Promise<string> {
    return throwIfStoppedByUser(await text({ message: oneLine(question), defaultValue: "" }));
  }
}
