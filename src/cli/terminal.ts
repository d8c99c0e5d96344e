import colours from "picocolors";
import type { Problem } from "../shared/conversation.ts";
import { clip, oneLine, withoutControls } from "../shared/format-text.ts";
import type { StandardOutput } from "./standard-output.ts";
import { alignColumns } from "./table.ts";

const WIDTH_WITHOUT_TERMINAL = 160;
/** One level of indentation, and the space between two columns. */
const GAP = "  ";
/** DEL, the C1 controls and the marks of text direction. `JSON.stringify` leaves them, and a terminal acts on them. */
const CONTROLS_LEFT_IN_JSON = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export type Tone = "green" | "yellow" | "red" | "cyan" | "dim" | "bold";
/**
 * A text, with or without a colour. It is printed through `oneLine`, so that a chat's stored text can never move the
 * cursor or set a colour.
 */
export type Cell = string | { text: string; tone: Tone };

function toSafeCellText(cell: Cell): string {
  return oneLine(typeof cell === "string" ? cell : cell.text);
}

function toJsonEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Prints for a subcommand. Results go to stdout. Progress, warnings and errors go to stderr. */
export class Terminal {
  readonly #output: StandardOutput;
  readonly #colours: ReturnType<typeof colours.createColors>;
  #isShowingProgress = false;

  constructor(output: StandardOutput, allowsColour: boolean) {
    this.#output = output;
    this.#colours = colours.createColors(allowsColour && process.stdout.isTTY === true);
  }

  line(...cells: Cell[]): void {
    this.indented(0, ...cells);
  }

  indented(depth: number, ...cells: Cell[]): void {
    this.raw(GAP.repeat(depth) + cells.map((cell) => this.#paint(cell, toSafeCellText(cell))).join(" "));
  }

  /** Prints a command to run, after the words in `lead`. Its spaces are kept, since a path may have two in a row. */
  command(depth: number, lead: string, command: string): void {
    this.raw(`${GAP.repeat(depth)}${lead} ${withoutControls(command)}`);
  }

  /** Prints any number of lines as they are. The caller has to take the control characters out of any stored text. */
  raw(text: string): void {
    this.endProgress();
    this.#output.write(`${text}\n`);
  }

  json(value: unknown): void {
    const text = JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0);
    this.raw(text.replace(CONTROLS_LEFT_IN_JSON, toJsonEscape));
  }

  async table(rows: Cell[][]): Promise<void> {
    const texts = await alignColumns(
      rows.map((row) => row.map(toSafeCellText)),
      process.stdout.columns || WIDTH_WITHOUT_TERMINAL,
      GAP.length,
    );
    const lines = rows.map((row, index) => {
      const cells = row.map((cell, column) => this.#paint(cell, texts[index]?.[column] ?? ""));
      return cells.join(GAP).trimEnd();
    });
    if (lines.length > 0) this.raw(lines.join("\n"));
  }

  /** Prints one line to stderr. */
  note(message: string): void {
    this.endProgress();
    process.stderr.write(`${oneLine(message)}\n`);
  }

  problems(problems: Problem[]): void {
    for (const { path, message } of problems) this.note(`Warning: ${path}: ${message}`);
  }

  /** Shows progress on stderr. On a terminal one line is redrawn, and elsewhere each message gets a line of its own. */
  progress(message: string): void {
    if (!process.stderr.isTTY) {
      this.note(message);
      return;
    }
    process.stderr.write(`\r${clip(oneLine(message), (process.stderr.columns || WIDTH_WITHOUT_TERMINAL) - 1)}\x1b[K`);
    this.#isShowingProgress = true;
  }

  /** Clears the line of progress. Call this before anything else writes to the screen. */
  endProgress(): void {
    if (this.#isShowingProgress) process.stderr.write("\r\x1b[K");
    this.#isShowingProgress = false;
  }

  #paint(cell: Cell, text: string): string {
    return typeof cell === "string" ? text : this.#colours[cell.tone](text);
  }
}
