// Loaded only to print a table: measuring text takes tables of Unicode that are slow to build.
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";

const NARROWEST_LAST_COLUMN = 20;

/** Pads the cells so that columns line up by their width on screen, and cuts the last to fit `width`. */
export function aligned(rows: string[][], width: number, gapWidth: number): string[][] {
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => rows.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0));
  const taken = widths.reduce((sum, each) => sum + each + gapWidth, 0);
  const room = Math.max(NARROWEST_LAST_COLUMN, width - taken);
  const fit = (text: string, column: number): string => {
    const columnWidth = widths[column];
    return columnWidth === undefined ? cliTruncate(text, room) : text + " ".repeat(columnWidth - stringWidth(text));
  };
  return rows.map((row) => row.map(fit));
}
