// Recovers what the user typed from inside a host's wrapper. Every host's wrapper is tried, because a rollout does not
// say which host sent its prompts.
import { imprint } from "../shared/imprint.ts";
import { markOfImprint } from "../shared/shown-turns.ts";
import type { PromptWrapping } from "./host.ts";
import { HOSTS } from "./hosts.ts";

/** Rollouts still hold the prompt that release 0.2.0 sent when the user typed `/recap`. `opening` is how it began. */
export const RECAP_PROMPT = {
  typed: "/recap",
  opening: "The user has asked for you to be shown a transcript of earlier turns",
};

function unwrapRecap(sent: string): string[] {
  return sent.startsWith(RECAP_PROMPT.opening) ? [RECAP_PROMPT.typed] : [];
}

const PROMPT_WRAPPINGS: PromptWrapping[] = [
  ...HOSTS.flatMap((host) => host.wrapping ?? []),
  { unwrap: unwrapRecap, unwrapTitle: (title) => unwrapRecap(title)[0] },
];

/** Lists what the user may have typed, likeliest first, given the prompt that Codex got. */
export function listPromptReadings(sent: string): string[] {
  const readings = PROMPT_WRAPPINGS.flatMap((wrapping) => wrapping.unwrap(sent));
  return readings.length > 0 ? readings : [sent];
}

/** Gives what the user most likely typed, from a prompt that Codex got or a message that a host stored. */
export function typedText(text: string): string {
  const [reading = text] = listPromptReadings(text);
  return PROMPT_WRAPPINGS.reduce((typed, wrapping) => wrapping.withoutAdditions?.(typed) ?? typed, reading);
}

export function listAttachedPaths(stored: string): string[] {
  return PROMPT_WRAPPINGS.flatMap((wrapping) => wrapping.listAttachments?.(stored) ?? []);
}

export function promptImprint(text: string): string {
  return imprint(typedText(text));
}

export function promptMark(text: string): number {
  return markOfImprint(promptImprint(text));
}

export function isOnlyWrapperTitle(title: string): boolean {
  return PROMPT_WRAPPINGS.some((wrapping) => wrapping.isWrapperTitle?.(title));
}

/** Removes any host's wrapper from a title that codex-acp made of a first prompt. */
export function typedTitle(title: string): string {
  return PROMPT_WRAPPINGS.reduce((typed, wrapping) => wrapping.unwrapTitle?.(typed)?.trim() || typed, title);
}
