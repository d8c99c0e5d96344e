// Lines up the columns of a table on the terminal.
const NARROWEST_LAST_COLUMN = 20;
/** Matches a text whose characters each take one column: Latin letters, and the punctuation that the bridge prints. */
const ONE_COLUMN_EACH = /^[ -~\u00c0-\u024f‘’“”…]*$/;

/** Measures and cuts a text by its width on the screen. */
type TextRuler = { widthOf: (text: string) => number; cut: (text: string, width: number) => string };

const RULER_BY_LENGTH: TextRuler = {
  widthOf: (text) => text.length,
  cut: (text, width) => (text.length > width ? `${text.slice(0, width - 1)}…` : text),
};

/**
 * Returns a function that picks the ruler for a text. The ruler for all of Unicode is slow to load, so it is loaded
 * only if one of `texts` needs it.
 */
async function loadTextRulers(texts: string[]): Promise<(text: string) => TextRuler> {
  if (texts.every((text) => ONE_COLUMN_EACH.test(text))) return () => RULER_BY_LENGTH;
  const byUnicode = { widthOf: (await import("string-width")).default, cut: (await import("cli-truncate")).default };
  return (text) => (ONE_COLUMN_EACH.test(text) ? RULER_BY_LENGTH : byUnicode);
}

/** Pads the cells so that the columns line up on the screen, and cuts the last column so that a row fits `width`. */
export async function alignColumns(rows: string[][], width: number, gapWidth: number): Promise<string[][]> {
  const pickRuler = await loadTextRulers(rows.flat());
  const widthOf = (text = ""): number => pickRuler(text).widthOf(text);
  const measureColumn = (column: number): number =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0);
  const paddedColumns = (rows[0] ?? []).slice(0, -1);
  const widths = paddedColumns.map((_, column) => measureColumn(column));
  const taken = widths.reduce((sum, each) => sum + each + gapWidth, 0);
  const lastColumnWidth = Math.max(NARROWEST_LAST_COLUMN, width - taken);
  const fit = (text: string, column: number): string => {
    const columnWidth = widths[column];
    if (columnWidth === undefined) return pickRuler(text).cut(text, lastColumnWidth);
    return text + " ".repeat(columnWidth - widthOf(text));
  };
  return rows.map((row) => row.map(fit));
}
