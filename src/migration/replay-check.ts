// Checks the prompts that Codex replays for a migrated session against those that the plan expects.
import { sumBy } from "es-toolkit";
import { promptImprints } from "../rollouts/turn-boundaries.ts";
import { type Fields, fieldsOf } from "../rpc/message.ts";
import { formatCount } from "../shared/format-text.ts";
import { isQuoted } from "./quoted-turns.ts";
import type { SessionPlan } from "./session-plan.ts";

/** The text as which codex-acp replays an image or a file that came with a prompt. */
const REPLAYED_ATTACHMENT = /^(?:\[@[^\]]*\]\(\S*\)|(?:image|audio|skill):.*)$/;

/** The legacy prompts that a replay must hold, in order. Each is a list of the imprints of its readings. */
function listExpectedPrompts({ layout }: SessionPlan): string[][] {
  // codex-acp rewrites the prompts that other clients sent with attachments, and has nothing to show for an empty one.
  const own = layout.steps.flatMap(({ opens }) => (opens?.prompts && opens.held !== null ? [opens.prompts] : []));
  return own.filter((readings) => readings.some((prompt) => prompt !== ""));
}

/**
 * Counts the prompts that a replay is sure to show. An ordinary session's prompts cannot be compared by their text,
 * since codex-acp shows each app's attachments in a way of its own.
 */
function countSurePrompts({ layout }: SessionPlan): number {
  return layout.steps.filter(({ opens }) => opens?.prompts?.some((prompt) => prompt !== "")).length;
}

/** Collects the prompts that are replayed for a session. */
export class ReplayedPrompts {
  readonly #prompts: string[][] = [];
  #current: { messageId: unknown; chunks: string[] } | undefined;

  /** Takes one of codex-acp's session updates, in which a prompt can come as several chunks. */
  add(update: Fields): void {
    const isPrompt = update.sessionUpdate === "user_message_chunk";
    if (!isPrompt || update.messageId !== this.#current?.messageId) this.#finishPrompt();
    if (!isPrompt) return;
    const { text } = fieldsOf(update.content);
    this.#current ??= { messageId: update.messageId, chunks: [] };
    if (typeof text === "string") this.#current.chunks.push(text);
  }

  addWhole(prompt: string): void {
    this.#prompts.push(promptImprints(prompt));
  }

  /** Throws unless the replay held the plan's turns, in order, and no others. */
  check(plan: SessionPlan): void {
    this.#finishPrompt();
    const expected = listExpectedPrompts(plan);
    let matched = 0;
    for (const readings of this.#prompts) {
      if (expected[matched]?.some((prompt) => readings.includes(prompt))) matched++;
    }
    if (matched < expected.length) {
      throw new Error(
        `codex-acp replayed only the first ${matched} of the ${formatCount(expected.length, "turn")} that were expected.`,
      );
    }
    const least = expected.length > 0 ? 0 : countSurePrompts(plan);
    if (this.#prompts.length < least) {
      throw new Error(`codex-acp replayed ${formatCount(this.#prompts.length, "turn")}, but ${least} were expected.`);
    }
    const quoted = plan.layout.steps.filter((step) => isQuoted(step) && step.opens).length;
    const most = quoted + sumBy(plan.links, (link) => link.mostPromptsShown);
    if (this.#prompts.length > most) {
      throw new Error(`codex-acp replayed ${formatCount(this.#prompts.length, "turn")}, but ${most} were expected.`);
    }
  }

  #finishPrompt(): void {
    const chunks = this.#current?.chunks;
    this.#current = undefined;
    if (!chunks) return;
    // The prompt is read both with and without its attachments, because a user may also type what looks like one.
    const texts = new Set([chunks.join(""), chunks.filter((chunk) => !REPLAYED_ATTACHMENT.test(chunk)).join("")]);
    this.#prompts.push([...texts].flatMap(promptImprints));
  }
}
