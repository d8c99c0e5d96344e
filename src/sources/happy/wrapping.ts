import type { Wrapping } from "../host.ts";

/**
 * Happy appends a request for a title to a conversation's first prompt. The tool's prefix differs between its versions.
 */
const TITLE_REQUEST = /Based on this message, call (?:functions\.)?(?:mcp__)?happy__change_title\b[^\n]{0,400}$/;

function unwrap(sent: string): string[] {
  const at = sent.lastIndexOf("Based on this message, call ");
  return at > 0 && TITLE_REQUEST.test(sent.slice(at).trimEnd()) ? [sent.slice(0, at).trimEnd()] : [];
}

export const wrapping: Wrapping = { unwrap, unwrapTitle: (title) => unwrap(title)[0] };
