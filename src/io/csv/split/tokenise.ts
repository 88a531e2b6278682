// The only file that calls the tokeniser. It uses Papa Parse's core class, because `Papa.parse` cannot leave an
// unfinished row for the next block, and would drop a U+FEFF from the start of every block.
import Papa, { type ParseError, type ParseResult } from 'papaparse';

/** What ends a file's cells and rows. Rows that end in CRLF are split at the LF, so that a file may mix the two. */
export interface Separators {
  readonly delimiter: string;
  readonly newline: '\n' | '\r';
}

/** The whole rows at the start of some text. */
export interface Tokens {
  readonly rows: string[][];
  /** How many characters those rows take up. */
  readonly length: number;
  /** The first misplaced quote in them. Its `index` is just after the quote that opened the cell. */
  readonly error: ParseError | undefined;
}

/** Splits text into rows, or into its first `mostRows`. If it `isLast`, it must end with a line break. */
export function tokenise(text: string, { delimiter, newline }: Separators, isLast: boolean, mostRows = 0): Tokens {
  // Its "fast mode" makes a string of every line before it splits that, and cannot stop at an exact row.
  const parser = new Papa.Parser({ delimiter, newline, fastMode: false, preview: mostRows });
  const { data: rows, errors, meta } = parser.parse(text, 0, true) as ParseResult<string[]>;
  const [first] = errors;
  let error = first && (isLast || (first.row as number) < rows.length) ? first : undefined;
  // What is left at the end of a file is a row with an open quote, which is reported once the parser knows of the end.
  if (!error && isLast && !meta.truncated && meta.cursor < text.length) [error] = parser.parse(text, 0, false).errors;
  return { rows, length: meta.cursor, error };
}

/** The text of a window, with a line break at the end of the file even if it has none. */
export function terminated({ text, isLast }: { text: string; isLast: boolean }, newline: string): string {
  return isLast && !text.endsWith(newline) ? text + newline : text;
}
