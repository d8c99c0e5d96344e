import type { PromptWrapping } from "../host.ts";

/**
 * Happy appends a request for a title to a conversation's first prompt. The tool's prefix differs between its versions.
 */
const TITLE_REQUEST = /Based on this message, call (?:functions\.)?(?:mcp__)?happy__change_title\b[^\n]{0,400}$/;

function unwrapHappyPrompt(sent: string): string[] {
  const at = sent.lastIndexOf("Based on this message, call ");
  return at > 0 && TITLE_REQUEST.test(sent.slice(at).trimEnd()) ? [sent.slice(0, at).trimEnd()] : [];
}

export const happyWrapping: PromptWrapping = {
  unwrap: unwrapHappyPrompt,
  unwrapTitle: (title) => unwrapHappyPrompt(title)[0],
};
