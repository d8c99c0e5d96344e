// Imprints ignore white space, so indentation is compared here. A host that keeps indentation does not change it.
const INDENTS = /\n([^\S\n]*)(?=\S)/g;

function listIndents(text: string): string[] {
  return [...text.trim().replaceAll("\r", "").matchAll(INDENTS)].map(([, indent]) => indent ?? "");
}

/** Says for each line whether it is indented more than, as much as or less than the line before. */
function indentDirections(indents: string[]): string {
  const widths = indents.map((indent) => indent.replaceAll("\t", "    ").length);
  return widths.map((width, line) => Math.sign(width - (widths[line - 1] ?? 0))).join();
}

/** Whether two texts that are the same in all else are indented differently. */
export function isIndentedOtherwise(sent: string, stored: string): boolean {
  const [ofSent, ofStored] = [listIndents(sent), listIndents(stored)];
  // Nothing can be told if the host may have squeezed each run of spaces into one, or has joined or broken lines.
  const isKept = ofStored.some((indent) => indent.length > 1 || indent === "\t") && ofSent.length === ofStored.length;
  if (!isKept) return false;
  const mayHaveSwappedTabs = sent.includes("\t") !== stored.includes("\t");
  if (mayHaveSwappedTabs) return indentDirections(ofSent) !== indentDirections(ofStored);
  return ofSent.some((indent, line) => indent.length !== ofStored[line]?.length);
}
