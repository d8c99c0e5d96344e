// Decides which images to give up, oldest first, so that a request stays within a service's limit on its bytes.
import { sumBy } from "es-toolkit";
import type { ContextWindow } from "../codex/settings.ts";
import { BYTES_PER_TOKEN, type ItemsSize, type MediaSize } from "../rollouts/size.ts";
import { estimateRequestTokens, minimalCuts, type TurnLoad } from "./fit-window.ts";

/** A request is JSON, which escapes its text and wraps each item, so a token takes more bytes than in plain text. */
const SENT_BYTES_PER_TOKEN = BYTES_PER_TOKEN * 1.15;
/** Once a history has reached the limit, this share of the limit is freed for the images that are still to come. */
const FREE_SHARE = 0.5;

function mediaOfLoads(loads: TurnLoad[]): MediaSize[] {
  return loads.flatMap(({ size }) => size.media ?? []);
}

function estimateTextBytes(loads: TurnLoad[], window: ContextWindow): number {
  const mediaTokens = sumBy(loads, ({ size, scale }) => scale * sumBy(size.media ?? [], ({ tokens }) => tokens));
  return (estimateRequestTokens(loads, minimalCuts(loads), window, "byCodex") - mediaTokens) * SENT_BYTES_PER_TOKEN;
}

export function estimateRequestBytes(loads: TurnLoad[], window: ContextWindow): number {
  return Math.ceil(estimateTextBytes(loads, window) + sumBy(mediaOfLoads(loads), ({ bytes }) => bytes));
}

/** The most tokens of text that a request of so many bytes can hold. */
export function tokensWithinBytes(bytes: number | undefined): number | undefined {
  return bytes === undefined ? undefined : Math.floor(bytes / SENT_BYTES_PER_TOKEN);
}

/** Counts, for each turn, how many of its images have to go. */
export function countMediaToDrop(loads: TurnLoad[], window: ContextWindow, byteLimit: number | undefined): number[] {
  if (byteLimit === undefined || estimateRequestBytes(loads, window) <= byteLimit) return loads.map(() => 0);
  const text = Math.min(estimateTextBytes(loads, window), window.tokens * SENT_BYTES_PER_TOKEN);
  let excess = text + sumBy(mediaOfLoads(loads), ({ bytes }) => bytes) - byteLimit * (1 - FREE_SHARE);
  return loads.map(({ size: { media = [] } }) => {
    let dropped = 0;
    for (const { bytes } of media) {
      if (excess <= 0) break;
      excess -= bytes;
      dropped++;
    }
    return dropped;
  });
}

export function withoutOldestMedia(size: ItemsSize, count: number): ItemsSize {
  if (count === 0 || !size.media) return size;
  const gone = size.media.slice(0, count);
  const tokensOf = (inToolItems: boolean): number =>
    sumBy(gone, ({ tokens, isOfTool }) => (isOfTool === inToolItems ? tokens : 0));
  return { ...size, tools: size.tools - tokensOf(true), extras: size.extras - tokensOf(false) };
}
