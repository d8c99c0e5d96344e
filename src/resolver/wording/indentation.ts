// Imprints are blind to white space. But a host that has kept the indentation of a text has not changed it.
const INDENTS = /\n([^\S\n]*)(?=\S)/g;

function indentsOf(text: string): string[] {
  return [...text.trim().replaceAll("\r", "").matchAll(INDENTS)].map(([, indent]) => indent ?? "");
}

/** For each line, whether it goes in, stays or comes out. */
function stepsOf(indents: string[]): string {
  const widths = indents.map((indent) => indent.replaceAll("\t", "    ").length);
  return widths.map((width, line) => Math.sign(width - (widths[line - 1] ?? 0))).join();
}

/** For two texts that are the same in all else. */
export function isIndentedOtherwise(sent: string, stored: string): boolean {
  const [ofSent, ofStored] = [indentsOf(sent), indentsOf(stored)];
  // It may have squeezed each run of spaces into one, or joined and broken lines.
  const isKept = ofStored.some((indent) => indent.length > 1 || indent === "\t") && ofSent.length === ofStored.length;
  if (!isKept) return false;
  const mayHaveSwappedTabs = sent.includes("\t") !== stored.includes("\t");
  if (mayHaveSwappedTabs) return stepsOf(ofSent) !== stepsOf(ofStored);
  return ofSent.some((indent, line) => indent.length !== ofStored[line]?.length);
}
