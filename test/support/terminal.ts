import { join } from "node:path";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import { until, untilNoProcessOf } from "./processes.ts";

const SCREEN_WAIT_MS = 30_000;
/** Each look at the screen starts tmux, and takes the processor from the program that is waited for. */
export const LOOK_EVERY_MS = 100;

/** A program on a real terminal, in a tmux server of its own. */
export class TmuxTerminal {
  constructor(world, command) {
    this.world = world;
    // So that a program which fails leaves its last words on the screen.
    const keepScreen = ["start-server", ";", "set-option", "-g", "remain-on-exit", "on", ";"];
    this.#tmux(...keepScreen, "new-session", "-d", "-x", "200", "-y", "50", "-c", world.workspace, ...command);
    onTestFinished(() => this.#kill());
  }

  get screen() {
    return this.#tmux("capture-pane", "-p", "-J", "-S", "-500").stdout;
  }

  async waitFor(text) {
    await until(() => this.screen.includes(text), SCREEN_WAIT_MS, LOOK_EVERY_MS).catch(() => {
      throw new Error(`The terminal never showed "${text}":\n${this.screen}`);
    });
  }

  async send(line) {
    this.#tmux("set-buffer", line);
    this.#tmux("paste-buffer", "-p");
    await this.waitFor(line.slice(-20));
    this.#tmux("send-keys", "Enter");
  }

  press(...keys) {
    this.#tmux("send-keys", ...keys);
  }

  async close() {
    this.#kill();
    await untilNoProcessOf(this.world.home, SCREEN_WAIT_MS);
  }

  #kill() {
    this.#tmux("kill-server");
  }

  #tmux(...args) {
    const { env, root } = this.world;
    const options = { env: { ...env, TERM: "xterm", LANG: "C.UTF-8" }, extendEnv: false, reject: false };
    return execaSync("tmux", ["-S", join(root, "tmux"), "-f", "/dev/null", ...args], options);
  }
}

export const HAS_TMUX = !execaSync("tmux", ["-V"], { reject: false }).failed;
