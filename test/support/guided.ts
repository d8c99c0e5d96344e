// Drives the guided command on a real terminal, as a person would: by reading the screen and pressing keys.
import { BRIDGE } from "./agent-process.ts";
import { until } from "./processes.ts";
import { LOOK_EVERY_MS, TmuxTerminal } from "./terminal.ts";

const WAIT_MS = 60_000;
const ENDED = /exit code (\d+)/;
/** The prompts' marks for the question that is open, and for its choices. */
const [OPEN, CHOICE] = ["◆", /[●○] /];

export class Guided {
  /** Each question as it stood on the screen, with what was said before it. */
  asked = [];
  #terminal;

  constructor(world, { command: name = "migrate", args = [], env = {} } = {}) {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const script = 'trap : INT; "$@"; echo "exit code $?"; sleep 600';
    const command = ["sh", "-c", script, "sh", "env", ...variables, process.execPath, BRIDGE, name, ...args];
    this.#terminal = new TmuxTerminal(world, command);
  }

  get screen() {
    return this.#terminal.screen;
  }

  waitFor(text) {
    return this.#terminal.waitFor(text);
  }

  press(...keys) {
    this.#terminal.press(...keys);
  }

  /** Undefined once the command has ended. */
  async nextQuestion() {
    const isNew = (screen) =>
      screen.split(/[◇◆]/).length - 1 > this.asked.length && screen.split(OPEN)[1]?.includes("└");
    await this.#until((screen) => isNew(screen) || ENDED.test(screen));
    const { screen } = this;
    return isNew(screen) ? screen.slice(screen.lastIndexOf("◇") + 1) : undefined;
  }

  /** Answers the next question, which has to match `about`. With no `label`, Enter alone does. */
  async answer(about, label) {
    const question = await this.nextQuestion();
    if (!about.test(question ?? "")) throw new Error(`The question is not about ${about}:\n${this.screen}`);
    this.asked.push(question);
    const choices = question.split(OPEN)[1].split(CHOICE).slice(1);
    const index = label ? choices.findIndex((choice) => label.test(choice)) : 0;
    if (index === -1) throw new Error(`No choice is ${label}:\n${question}`);
    this.press(...Array(index).fill("Down"), "Enter");
    return question;
  }

  async type(text) {
    this.asked.push(await this.nextQuestion());
    this.press("-l", text);
    this.press("Enter");
  }

  /** Fails if there is a question left. */
  async end() {
    if (await this.nextQuestion()) throw new Error(`There is another question:\n${this.screen}`);
    const { screen } = this;
    await this.#terminal.close();
    return { screen, exitCode: Number(ENDED.exec(screen)[1]) };
  }

  #until(test) {
    return until(() => test(this.screen), WAIT_MS, LOOK_EVERY_MS).catch(() => {
      throw new Error(`The command neither asked nor ended:\n${this.screen}`);
    });
  }
}
