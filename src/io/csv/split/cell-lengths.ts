// Keeps only the lengths of the tokeniser's strings, in the form that assembly/csv/cells.ts reads.
import { checkQuotes, type Layout } from './layout.js';
import type { TextWindow } from './text-window.js';
import { terminated, tokenise } from './tokenise.js';

/** The characters tokenised at once. Fewer cost more calls; with more, the strings leave the cache before they are measured. */
const PIECE_CHARACTERS = 2 ** 14;

/** The whole rows at the start of a window. */
export interface CellLengths {
  /** The text of those rows. */
  text: string;
  rows: number;
  cells: number;
  /** Each row's count of cells, and then their lengths. */
  readonly pieces: Uint32Array[];
}

function addRows(lengths: CellLengths, rows: readonly string[][]): void {
  let cells = 0;
  for (let row = 0; row < rows.length; row++) cells += rows[row].length;
  const words = new Uint32Array(rows.length + cells);
  for (let row = 0, at = 0; row < rows.length; row++) {
    const texts = rows[row];
    words[at++] = texts.length;
    for (let cell = 0; cell < texts.length; cell++) words[at++] = texts[cell].length;
  }
  lengths.pieces.push(words);
  lengths.rows += rows.length;
  lengths.cells += cells;
}

export function measureCells(window: TextWindow, layout: Layout): CellLengths {
  const text = terminated(window, layout.newline);
  const lengths: CellLengths = { text: '', rows: 0, cells: 0, pieces: [] };
  let start = 0;
  for (let size = PIECE_CHARACTERS, isEnd = false; !isEnd; ) {
    isEnd = start + size >= text.length;
    const tokens = tokenise(text.slice(start, start + size), layout, isEnd && window.isLast);
    checkQuotes(tokens, window, layout.newline, start);
    addRows(lengths, tokens.rows);
    start += tokens.length;
    size = tokens.length > 0 ? PIECE_CHARACTERS : 2 * size;
  }
  lengths.text = text.slice(0, start);
  return lengths;
}
