// Decides what to give up, oldest first, so that a history fits the model's window with room to go on.
import { sumBy } from "es-toolkit";
import type { ContextWindow } from "../codex/settings.ts";
import { countToolTokens, type ItemsSize } from "../rollouts/size.ts";

/** The size of Codex's instructions and its list of tools, which every request carries. */
export const OVERHEAD_TOKENS = 12_000;
/** The size of the mark that replaces the items which are left out of a turn. */
const NOTE_TOKENS = 36;
/** The shares of the window that stay free beside a whole history, and beside one that is shortened anyway. */
const FREE_WINDOW_SHARE = { whole: 0.05, shortened: 0.2 };
/** A history gets this share of the window even where the overhead seems to leave it none. */
const LEAST_SHARE = 0.25;
/** The newest turns, up to this share of what is available, are the last to be shortened. */
const NEWEST_SHARE = 0.3;

/**
 * How much a turn gives up: nothing, its reasoning, the bulk of its long tool items, all but the text of its prompts
 * and answers, or everything. Each level includes the ones before it.
 */
export const Trim = { none: 0, reasoning: 1, longTools: 2, tools: 3, all: 4 } as const;
export type Trim = (typeof Trim)[keyof typeof Trim];

/** One turn's part of the history. `floor` is the trim that the turn gets even if there is room for all of it. */
export type TurnLoad = { size: ItemsSize; scale: number; floor: Trim; isQuoted?: boolean };

/**
 * What one turn gives up. With `toSave`, only the turn's oldest tool items are shortened, until that many estimated
 * tokens are saved. `media` is how many of its oldest images and recordings are left out, whatever the trim.
 */
export type TurnCut = { trim: Trim; toSave?: number; media?: number };

/**
 * Whether the encrypted reasoning of earlier turns is counted. Codex always counts it when it decides to compact
 * (`byCodex`), although only some models are given it (`byModel`).
 */
type ReasoningCounting = "byCodex" | "byModel" | "withoutReasoning";

function unscaledTokens(size: ItemsSize, trim: Trim, window: ContextWindow, counting: ReasoningCounting): number {
  const { messages, extras, shortTools, plainReasoning, encryptedReasoning } = size;
  const countsEncrypted = counting === "byCodex" || (counting === "byModel" && window.readsOldReasoning);
  const tools = countToolTokens(size, window.outputLimit);
  switch (trim) {
    case Trim.none:
      return messages + extras + tools + plainReasoning + (countsEncrypted ? encryptedReasoning : 0);
    case Trim.reasoning:
      return messages + extras + tools;
    case Trim.longTools:
      return messages + extras + Math.min(tools, shortTools);
    case Trim.tools:
      return messages + Math.min(NOTE_TOKENS, extras + tools);
    case Trim.all:
      return 0;
  }
}

function estimateTurnTokens(
  { size, scale }: TurnLoad,
  { trim, toSave }: TurnCut,
  window: ContextWindow,
  counting: ReasoningCounting,
): number {
  if (toSave === undefined) return scale * unscaledTokens(size, trim, window, counting);
  return scale * (unscaledTokens(size, Trim.reasoning, window, counting) - toSave);
}

/** Estimates the size of the first request that would be sent with this history. */
export function estimateRequestTokens(
  loads: TurnLoad[],
  cuts: TurnCut[],
  window: ContextWindow,
  counting: ReasoningCounting,
): number {
  const tokens = loads.map((load, index) => estimateTurnTokens(load, cuts[index] as TurnCut, window, counting));
  return Math.ceil(OVERHEAD_TOKENS + sumBy(tokens, (each) => each));
}

/** The cuts with which each turn gives up only what it has to in any case. */
export function minimalCuts(loads: TurnLoad[]): TurnCut[] {
  return loads.map(({ floor }) => ({ trim: floor }));
}

/** The tokens that a history may take if the share `room` of the window is to stay free. */
function availableTokens(window: ContextWindow, room: number): number {
  return Math.max(window.compactsAt - OVERHEAD_TOKENS - room * window.tokens, LEAST_SHARE * window.tokens);
}

function fitsWhole(loads: TurnLoad[], window: ContextWindow): boolean {
  const tokensBy = (counting: ReasoningCounting): number =>
    estimateRequestTokens(loads, minimalCuts(loads), window, counting) - OVERHEAD_TOKENS;
  return (
    tokensBy("byModel") <= availableTokens(window, FREE_WINDOW_SHARE.whole) &&
    tokensBy("byCodex") <= availableTokens(window, 0)
  );
}

/** The cuts that have been decided so far, with the total of tokens that they leave. */
class WindowFitting {
  readonly cuts: TurnCut[];
  readonly #loads: TurnLoad[];
  readonly #window: ContextWindow;
  #total: number;

  constructor(loads: TurnLoad[], window: ContextWindow) {
    this.cuts = minimalCuts(loads);
    this.#loads = loads;
    this.#window = window;
    this.#total = estimateRequestTokens(loads, this.cuts, window, "byCodex") - OVERHEAD_TOKENS;
  }

  get total(): number {
    return this.#total;
  }

  tokensAt(index: number, cut: TurnCut = this.cuts[index] as TurnCut): number {
    return estimateTurnTokens(this.#loads[index] as TurnLoad, cut, this.#window, "byCodex");
  }

  savingAt(index: number, trim: Trim): number {
    return this.tokensAt(index) - this.tokensAt(index, { trim });
  }

  /** The index of the oldest turn from which on all turns together come to no more than `tokens`. */
  startOfNewest(tokens: number): number {
    let left = tokens;
    const tooOld = this.#loads.findLastIndex((_, index) => {
      left -= this.tokensAt(index);
      return left < 0;
    });
    return tooOld + 1;
  }

  set(index: number, cut: TurnCut): void {
    this.#total += this.tokensAt(index, cut) - this.tokensAt(index);
    this.cuts[index] = cut;
  }

  /** Trims the turns before the index `end`, oldest first, until the total is down to `target`. */
  trim(trim: Trim, end: number, target: number): void {
    for (let index = 0; index < end && this.#total > target; index++) {
      const saving = this.savingAt(index, trim);
      if (saving <= 0 && trim !== Trim.all) continue;
      const needed = this.#total - target;
      const canBePartial = trim === Trim.longTools && needed < saving && this.cuts[index]?.toSave === undefined;
      this.set(index, { trim, toSave: canBePartial ? needed / (this.#loads[index] as TurnLoad).scale : undefined });
      if (canBePartial) return;
    }
  }

  /** Like `trim`, with each level in turn that keeps the prompts and the answers. */
  shorten(end: number, target: number): void {
    for (const trim of [Trim.reasoning, Trim.longTools, Trim.tools]) this.trim(trim, end, target);
  }
}

/** Decides what each turn gives up. Prompts and answers go last, and only by whole turns. */
export function planCutsToFit(loads: TurnLoad[], window: ContextWindow): TurnCut[] {
  if (fitsWhole(loads, window)) return minimalCuts(loads);
  const roomyTarget = availableTokens(window, FREE_WINDOW_SHARE.shortened);
  const most = availableTokens(window, FREE_WINDOW_SHARE.whole);
  const fitting = new WindowFitting(loads, window);
  // One prompt that can never fit must not take all the turns before it along.
  for (const index of loads.keys()) {
    if (fitting.tokensAt(index, { trim: Trim.tools }) > most) fitting.set(index, { trim: Trim.all });
  }
  const last = loads.length - 1;
  const firstOfNewest = fitting.startOfNewest(NEWEST_SHARE * most);
  fitting.shorten(Math.min(firstOfNewest, last), roomyTarget);
  fitting.shorten(last, most);
  // The last turn is shortened only if that saves all others from being dropped, or if it is very large itself.
  const savesEveryTurn = fitting.total - fitting.savingAt(last, Trim.tools) <= most;
  const isLastTurnLarge = firstOfNewest > last;
  if (savesEveryTurn || isLastTurnLarge) fitting.shorten(loads.length, most);
  // Quoted text never takes the place of a turn that the model really has.
  for (const [index, { isQuoted }] of loads.entries()) {
    if (isQuoted && fitting.total > most) fitting.set(index, { trim: Trim.all });
  }
  fitting.trim(Trim.all, last, most);
  return fitting.cuts;
}
