import { QUOTATION_TAG } from "../shared/quotation.ts";

const INJECTED_TAGS = [
  "environment_context",
  "user_instructions",
  "skill",
  "user_shell_command",
  "turn_aborted",
  "subagent_notification",
  "recommended_plugins",
  "goal_context",
  "codex_internal_context",
  "hook_prompt",
  "external_\\w+",
  QUOTATION_TAG,
];
const INJECTED_OPENING_TAG = new RegExp(`^<(${INJECTED_TAGS.join("|")})[\\s>]`);
const IMAGE_WRAPPER = /^<\/?image\b[^>]*>$/;
const INJECTED_WARNING =
  /^Warning: (The maximum number of unified exec processes|apply_patch was requested via|Your account was flagged)/;

/**
 * Whether a part of a user-role message was put there by Codex or the bridge, and not typed by the user. A tag counts
 * only if the text also ends with its closing tag, since a user may well begin a prompt with `<`.
 */
export function isInjected(part: string): boolean {
  const text = part.trim();
  const tag = INJECTED_OPENING_TAG.exec(text)?.[1];
  if (tag) return text.endsWith(`</${tag}>`);
  if (text.startsWith("# AGENTS.md instructions")) return text.endsWith("</INSTRUCTIONS>");
  return IMAGE_WRAPPER.test(text) || INJECTED_WARNING.test(text);
}

/** Extracts the workspace from the environment that Codex injects. A header of the bare format does not name one. */
export function extractInjectedWorkspace(injected: string): string | undefined {
  return /<cwd>(.*?)<\/cwd>|Current working directory: (.*)/.exec(injected)?.slice(1).find(Boolean);
}
