import { promptSketches } from "../rollouts/turn-boundaries.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { count } from "../shared/wording.ts";
import type { Plan } from "./plan.ts";

/** Collects the prompts that codex-acp replays for a session. */
export class ReplayedPrompts {
  readonly #prompts: string[][] = [];
  #current: { messageId: unknown; text: string } | undefined;

  add(update: Fields): void {
    const isPrompt = update.sessionUpdate === "user_message_chunk";
    if (!isPrompt || update.messageId !== this.#current?.messageId) this.#finishPrompt();
    if (!isPrompt) return;
    const { text } = fieldsOf(update.content);
    this.#current ??= { messageId: update.messageId, text: "" };
    if (typeof text === "string") this.#current.text += text;
  }

  /** Throws unless the replay held the plan's turns, in order, and no others. */
  check({ links }: Plan): void {
    this.#finishPrompt();
    // codex-acp has nothing to show for an empty prompt, and rewrites those that other clients sent with attachments.
    const displayed = links.flatMap((link) => link.displayed);
    const own = displayed.filter(({ isOwn, prompts }) => isOwn && prompts.some((prompt) => prompt !== ""));
    let matched = 0;
    for (const readings of this.#prompts) {
      if (own[matched]?.prompts.some((prompt) => readings.includes(prompt))) matched++;
    }
    if (matched < own.length) {
      throw new Error(
        `codex-acp replayed only the first ${matched} of the ${count(own.length, "turn")} that were expected.`,
      );
    }
    const most = links.reduce((sum, link) => sum + link.liveTurns, 0);
    if (this.#prompts.length > most) {
      throw new Error(`codex-acp replayed ${count(this.#prompts.length, "turn")}, but ${most} were expected.`);
    }
  }

  #finishPrompt(): void {
    if (this.#current) this.#prompts.push(promptSketches(this.#current.text));
    this.#current = undefined;
  }
}
