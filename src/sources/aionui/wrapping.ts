import type { PromptWrapping } from "../host.ts";

const RULES_PREFIX = "[Assistant Rules - You MUST follow these instructions]";
const USER_REQUEST_MARKER = "\n\n[User Request]\n";
const INSTRUCTION_MARKER = "\n\n<system_instruction>\n";
const RULES_BLOCK = /^\[Assistant Rules\]\n.*?\n\[\/Assistant Rules\]\n\n/s;
/** In a stored message, the paths of the attached files follow this marker. */
const FILES_MARKER = "[[AION_FILES]]";

function findAllPositions(marker: string, text: string): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(marker); at !== -1; at = text.indexOf(marker, at + 1)) positions.push(at);
  return positions;
}

/** The rules and the user's request can both hold the markers too, so a prompt may have several readings. */
function unwrapAionUiPrompt(sent: string): string[] {
  if (sent.startsWith(RULES_PREFIX)) {
    return findAllPositions(USER_REQUEST_MARKER, sent).map((at) => sent.slice(at + USER_REQUEST_MARKER.length));
  }
  if (RULES_BLOCK.test(sent)) return [sent.replace(RULES_BLOCK, "")];
  if (!sent.trimEnd().endsWith("</system_instruction>")) return [];
  return findAllPositions(INSTRUCTION_MARKER, sent).map((at) => sent.slice(0, at));
}

const WRAPPED_TITLES = [
  /^\[Assistant Rules - You MUST .*?\s\[User Request\]\s(.*)$/s,
  /^\[Assistant Rules\]\s.*?\s\[\/Assistant Rules\]\s(.*)$/s,
  /^(.*?)\s<system_instruction>\s/s,
];

function unwrapAionUiTitle(title: string): string | undefined {
  return WRAPPED_TITLES.map((pattern) => pattern.exec(title)?.[1]).find((typed) => typed !== undefined);
}

function withoutAttachmentList(stored: string): string {
  const at = stored.indexOf(FILES_MARKER);
  return at === -1 ? stored : stored.slice(0, at).trimEnd();
}

function listAionUiAttachments(stored: string): string[] {
  const [, paths = ""] = stored.split(FILES_MARKER);
  return paths.split("\n").flatMap((path) => path.trim() || []);
}

export const aionUiWrapping: PromptWrapping = {
  unwrap: unwrapAionUiPrompt,
  unwrapTitle: unwrapAionUiTitle,
  withoutAdditions: withoutAttachmentList,
  listAttachments: listAionUiAttachments,
  isWrapperTitle: (title) => title.startsWith("[Assistant Rules"),
};
