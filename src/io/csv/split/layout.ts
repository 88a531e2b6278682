// Finds where a file's table starts, and what its columns are called.
import { fail, show } from '../../../base/errors.js';
import { checkSize } from '../../../column/plain/read-plain.js';
import type { CsvOptions } from '../options.js';
import { findNewline, type Sample, type SampleRow, sampleRows } from './dialect.js';
import { countLines, type TextWindow } from './text-window.js';
import { type Separators, type Tokens, terminated, tokenise } from './tokenise.js';

/** The shape of a file's rows. */
export interface Layout extends Separators {
  /** A name for each column, which is empty where the header has none. */
  readonly names: readonly string[];
  /** The cells in each row. Any beyond the names must be empty, as after a delimiter that ends every row. */
  readonly width: number;
  /** Whether spaces at the start of a cell only lay the file out, as a header with one after each delimiter shows. */
  readonly isPadded: boolean;
}

/** The most title rows that are passed over. */
const MOST_TITLES = 20;
/** A number or a date, which a header would not hold, unless it is a year. */
const VALUE = /^(?!(?:19|20)\d\d$)[-+]?\d[\d.,:/ TZ-]*$/;

const hasValues = ({ cells }: SampleRow): boolean => cells.some((cell) => VALUE.test(cell));
/** How many cells a row has, up to the last that holds something. */
const usedWidth = ({ cells }: SampleRow): number => cells.findLastIndex(Boolean) + 1;

/**
 * The place of the header among the sample's rows. Rows are passed over as titles only on good evidence, since a header
 * with too few names looks much like one.
 */
function findHeader({ rows, width }: Sample): number {
  const used = Math.max(...rows.map((row) => (row.cells.length === width ? usedWidth(row) : 0)));
  for (const [place, row] of rows.slice(0, MOST_TITLES + 1).entries()) {
    if (place === 0 || usedWidth(row) < used || hasValues(row)) continue;
    const widestTitle = Math.max(...rows.slice(0, place).map(usedWidth));
    const followsGap = row.index - rows[0].index > place;
    const headsValues = rows.slice(place + 1, place + 4).some(hasValues);
    if (widestTitle >= used) {
      // Only titles that do not line up with the table can be as wide as it, and be told from it.
      const linesUp = rows.slice(0, place).some((title) => title.cells.length === width && !hasValues(title));
      return followsGap && headsValues && !linesUp && used > 1 ? place : 0;
    }
    return followsGap || headsValues || (widestTitle === 1 && used > 2) ? place : 0;
  }
  return 0;
}

/** Refuses rows with a misplaced quote. The tokens begin at `start` in the window. */
export function checkQuotes({ error }: Tokens, window: TextWindow, newline: string, start = 0): void {
  if (!error) return;
  const line = window.line + countLines(window.text.slice(0, start + (error.index as number)), newline);
  fail(
    'BAD_DATA',
    error.code === 'MissingQuotes'
      ? `Line ${line} of the CSV opens a quote that is never closed. Close it, or write a quote inside a cell as "".`
      : `Line ${line} of the CSV opens a quote that does not close at the end of its cell. ` +
          'Write a quote inside a quoted cell as "", and check the delimiter option.',
  );
}

/** Passes over `count` lines, and then over any empty ones. */
async function skipLines(window: TextWindow, newline: string, count: number): Promise<void> {
  for (let left = count; ; ) {
    const end = window.text.indexOf(newline) + 1;
    if (end > 0 && (left > 0 || /^[\s,;|]*$/.test(window.text.slice(0, end)))) {
      window.advance(end, 1);
      left--;
    } else if (end > 0) return;
    else if (!window.isLast) await window.grow();
    else return left > 0 ? window.advance(window.text.length, 0) : undefined;
  }
}

/** The names and width of the rows under `header`, allowing for empty cells at the end of either. */
function fitHeader(header: SampleRow, { rows, width }: Sample): Pick<Layout, 'names' | 'width'> {
  const names = header.cells;
  const body = rows.filter(({ index, cells }) => index > header.index && cells.length === width);
  const fits =
    body.length > 0 &&
    usedWidth(header) <= width &&
    body.every((row) => usedWidth(row) <= names.length) &&
    rows.every(({ index, cells }) => index <= header.index || cells.length !== names.length);
  return fits ? { names: names.slice(0, width), width } : { names, width: names.length };
}

/** Reads the start of a file, and leaves the window at its first row of data. */
export async function readLayout(window: TextWindow, options: CsvOptions): Promise<Layout> {
  const { header = true, skipRows } = options;
  await window.fill();
  while (!window.isLast && !/[\r\n][^\r\n]/.test(window.text)) await window.grow();
  const newline = findNewline(window.text);
  const [hint, hinted] = /^"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n]|$)/i.exec(window.text) ?? [];
  await skipLines(window, newline, Math.max(skipRows ?? 0, hint ? 1 : 0));
  await window.fill();

  let sample = sampleRows(window, newline, options.delimiter ?? hinted);
  while (sample.rows.length === 0 && !window.isLast) {
    await window.grow();
    sample = sampleRows(window, newline, options.delimiter ?? hinted);
  }
  const { delimiter, rows } = sample;
  if (rows[0]?.cells.some((cell) => cell.includes('\0')) && header === true) {
    fail('BAD_DATA', 'The CSV has zero bytes in its first row. If it is UTF-16, pass { encoding: "utf-16le" }.');
  }
  if (header !== true || rows.length === 0) {
    const names = typeof header === 'boolean' ? new Array(rows[0]?.cells.length ?? 0).fill('') : header;
    checkSize(0, names.length);
    return {
      delimiter,
      newline,
      isPadded: false,
      ...fitHeader({ cells: [...names], index: -1, isPadded: false }, sample),
    };
  }

  const headerRow = rows[skipRows === undefined ? findHeader(sample) : 0];
  const above = tokenise(terminated(window, newline), sample, window.isLast, headerRow.index + 1);
  checkQuotes(above, window, newline);
  if (
    skipRows === undefined &&
    usedWidth(headerRow) === 1 &&
    headerRow.cells.length > 2 &&
    rows.some((row) => usedWidth(row) > 2)
  ) {
    fail(
      'BAD_DATA',
      `The CSV starts with ${show(headerRow.cells[0])}, which looks like a title, and no row under it looks like a ` +
        'header. Pass skipRows: the number of lines above the header.',
    );
  }
  checkSize(0, headerRow.cells.length);
  window.advance(above.length, countLines(window.text.slice(0, above.length), newline));
  const isPadded = options.delimiter === undefined && (headerRow.isPadded || delimiter.endsWith(' '));
  return { delimiter, newline, isPadded, ...fitHeader(headerRow, sample) };
}
