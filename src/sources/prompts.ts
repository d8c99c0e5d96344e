// What the user typed, under any host's wrapper. A rollout does not say which host sent its prompts.
import { sketch } from "../shared/text-sketch.ts";
import { HOSTS } from "./hosts.ts";

const WRAPPINGS = HOSTS.flatMap((host) => host.wrapping ?? []);

/** What the user may have typed, likeliest first, given the prompt that Codex got. */
export function readingsOf(sent: string): string[] {
  const readings = WRAPPINGS.flatMap((wrapping) => wrapping.unwrap(sent));
  return readings.length > 0 ? readings : [sent];
}

/** The likeliest reading of a prompt or stored message. */
export function typedText(text: string): string {
  const [reading = text] = readingsOf(text);
  return WRAPPINGS.reduce((typed, wrapping) => wrapping.withoutAdditions?.(typed) ?? typed, reading);
}

export function promptSketch(text: string): string {
  return sketch(typedText(text));
}

export function isPreamble(title: string): boolean {
  return WRAPPINGS.some((wrapping) => wrapping.isWrapperTitle?.(title));
}
