import { oneLine } from './text';

/** The library takes longer to load than a short command takes to run. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const library: typeof import('string-width') = require('string-width');
  return library.default(text);
}

/** Rows as aligned columns of plain text. */
export function table(rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell), 100)));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** A table under its header, or else the words for having no row. */
export function listing(header: string[], rows: (string | number)[][], empty: string): string {
  return rows.length ? table([header, ...rows]) : empty;
}
