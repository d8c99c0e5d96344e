// What the user typed, under any host's wrapper. A rollout does not say which host sent its prompts.
import { imprint } from "../shared/imprint.ts";
import { markOf } from "../shared/shown-turns.ts";
import type { Wrapping } from "./host.ts";
import { HOSTS } from "./hosts.ts";

/** Release 0.2.0 sent a prompt for this command, which rollouts still hold. This is how that began. */
export const RECAP = {
  typed: "/recap",
  opening: "The user has asked for you to be shown a transcript of earlier turns",
};

function unwrapRecap(sent: string): string[] {
  return sent.startsWith(RECAP.opening) ? [RECAP.typed] : [];
}

const WRAPPINGS: Wrapping[] = [
  ...HOSTS.flatMap((host) => host.wrapping ?? []),
  { unwrap: unwrapRecap, unwrapTitle: (title) => unwrapRecap(title)[0] },
];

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

export function attachmentsOf(stored: string): string[] {
  return WRAPPINGS.flatMap((wrapping) => wrapping.attachmentsOf?.(stored) ?? []);
}

export function promptImprint(text: string): string {
  return imprint(typedText(text));
}

export function promptMark(text: string): number {
  return markOf(promptImprint(text));
}

export function isPreamble(title: string): boolean {
  return WRAPPINGS.some((wrapping) => wrapping.isWrapperTitle?.(title));
}

/** A title that codex-acp made of a first prompt, without any wrapper. */
export function typedTitle(title: string): string {
  return WRAPPINGS.reduce((typed, wrapping) => wrapping.unwrapTitle?.(typed)?.trim() || typed, title);
}
