import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Fields } from "../../rpc/message.ts";
import type { Client } from "../client.ts";
import { speaksCordis } from "../panel/cordis.ts";
import { AnswerEnds } from "./answer-ends.ts";
import { CommandTerminals, findTerminalChannel } from "./command-terminals.ts";
import { parseCopiedCommand } from "./copied-commands.ts";

/** Fits one replay, or one turn on the legacy runtime, to the client. What is stored is the same for every client. */
export class Presenter {
  readonly #terminals: CommandTerminals | undefined;
  readonly #answerEnds: AnswerEnds | undefined;
  /** Martty shows only the output that comes with a command's end. */
  readonly #streamsOutput: boolean;

  constructor({ capabilities, info }: Pick<Client, "capabilities" | "info">, cwd: string | undefined) {
    const channel = findTerminalChannel(capabilities);
    const isMartty = info.name === "martty" || speaksCordis(capabilities);
    this.#terminals = channel && new CommandTerminals(channel, cwd);
    this.#answerEnds = isMartty ? new AnswerEnds() : undefined;
    this.#streamsOutput = !isMartty;
  }

  /** Returns what to send for one of the bridge's own updates. `printed` is a running command's newest output. */
  present(update: SessionUpdate, printed?: string): SessionUpdate[] {
    const shown = this.#terminals?.show(update, this.#streamsOutput ? printed : undefined) ?? [update];
    return [...(this.#answerEnds?.before(update) ?? []), ...shown];
  }

  /** Fits an update of codex-acp's replay. Returns what to send first, and what to pass on in the update's place. */
  presentReplayed(update: Fields): { first: SessionUpdate[]; update: Fields } {
    const command = this.#terminals && parseCopiedCommand(update);
    if (!command) return { first: this.#answerEnds?.before(update) ?? [], update };
    const shown = this.present(command);
    return { first: shown.slice(0, -1), update: shown.at(-1) ?? update };
  }

  /** Returns what is left to send at the end of a replay. */
  finish(): SessionUpdate[] {
    return this.#terminals?.finish() ?? [];
  }
}
