const NARROWEST_LAST_COLUMN = 20;
/** Latin letters, and the punctuation that the bridge itself prints. Each takes one column. */
const ONE_COLUMN_EACH = /^[ -~\u00c0-\u024f‘’“”…]*$/;

type Ruler = { widthOf: (text: string) => number; cut: (text: string, width: number) => string };

const BY_LENGTH: Ruler = {
  widthOf: (text) => text.length,
  cut: (text, width) => (text.length > width ? `${text.slice(0, width - 1)}…` : text),
};

/** Measuring any other text takes tables of Unicode that are slow to build. */
async function loadRuler(texts: string[]): Promise<(text: string) => Ruler> {
  if (texts.every((text) => ONE_COLUMN_EACH.test(text))) return () => BY_LENGTH;
  const byUnicode = { widthOf: (await import("string-width")).default, cut: (await import("cli-truncate")).default };
  return (text) => (ONE_COLUMN_EACH.test(text) ? BY_LENGTH : byUnicode);
}

/** Pads the cells so that columns line up by their width on screen, and cuts the last to fit `width`. */
export async function aligned(rows: string[][], width: number, gapWidth: number): Promise<string[][]> {
  const rulerFor = await loadRuler(rows.flat());
  const widthOf = (text = ""): number => rulerFor(text).widthOf(text);
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0));
  const taken = widths.reduce((sum, each) => sum + each + gapWidth, 0);
  const room = Math.max(NARROWEST_LAST_COLUMN, width - taken);
  const fit = (text: string, column: number): string => {
    const columnWidth = widths[column];
    return columnWidth === undefined ? rulerFor(text).cut(text, room) : text + " ".repeat(columnWidth - widthOf(text));
  };
  return rows.map((row) => row.map(fit));
}
