// Removes what editors and Codex's app put around a prompt: the open files, a selection, or an attached file's text.
import { typedText } from "../sources/prompts.ts";

const EDITOR_REQUEST_HEADING = /## My request(?: for Codex)?:/;
/**
 * A selected text can hold the request's heading too, so the last heading that begins a line is the one that counts.
 */
const CONTEXT_THEN_REQUEST = /^\s*# .*\n## My request(?: for Codex)?:(.*)$/s;
const OPENING_OF_ATTACHMENT = '\n<context ref="';
const END_OF_ATTACHMENT = "\n</context>";

/** The request that follows an editor's context, if the prompt has that form. */
export function extractEditorRequest(prompt: string): string | undefined {
  const marker = EDITOR_REQUEST_HEADING.exec(prompt);
  return marker ? prompt.slice(marker.index + marker[0].length) : undefined;
}

/** Removes the text of each attached file. codex-acp sends a link to the file before its text, and that link stays. */
function withoutAttachedText(prompt: string): string {
  const [start = "", ...attachments] = prompt.split(OPENING_OF_ATTACHMENT);
  const afterEnd = (text: string): string => {
    const end = text.lastIndexOf(END_OF_ATTACHMENT);
    return end === -1 ? OPENING_OF_ATTACHMENT + text : text.slice(end + END_OF_ATTACHMENT.length);
  };
  return start + attachments.map(afterEnd).join("");
}

export function withoutEditorContext(prompt: string): string {
  return withoutAttachedText(CONTEXT_THEN_REQUEST.exec(prompt)?.[1]?.trim() || prompt);
}

/** A prompt as its user would recognise it, whichever host or editor sent it. */
export function extractUserWords(prompt: string): string {
  return withoutEditorContext(typedText(prompt));
}
