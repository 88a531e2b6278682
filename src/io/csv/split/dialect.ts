// Works out, from the start of a file, what separates its rows and cells.

import type { TextWindow } from './text-window.js';
import { type Separators, terminated, tokenise } from './tokenise.js';

/** The delimiters that are tried. Of two that fit equally well, the earlier wins: commas are common inside cells. */
const DELIMITERS = ['\t', ';', ',', '|'];
/** How many rows are looked at. */
const SAMPLE_ROWS = 200;

/** A row that is not wholly empty. */
export interface SampleRow {
  /** Its cells, without the spaces around them. */
  readonly cells: string[];
  /** How many rows come before it, counting the empty ones. */
  readonly index: number;
  /** Whether a space follows each of its delimiters. */
  readonly isPadded: boolean;
}

/** The first rows of a file, split with one delimiter. */
export interface Sample extends Separators {
  readonly rows: SampleRow[];
  /** The most common number of cells in a row. */
  readonly width: number;
  /** How well the delimiter fits: the rows of that width before any misplaced quote, or 0 if it splits nothing. */
  readonly score: number;
}

/** LF, which serves for CRLF too, unless more lines end in CR alone. */
export function findNewline(text: string): Separators['newline'] {
  if (!text.includes('\r') || !/\r(?![\r\n])/.test(text)) return '\n';
  const unquoted = text.replace(/"[^"]*"/g, '_');
  return unquoted.split(/\r(?![\r\n])/).length > unquoted.split('\n').length ? '\r' : '\n';
}

function takeSample(window: TextWindow, separators: Separators): Sample {
  const text = terminated(window, separators.newline);
  const tokens = tokenise(text, separators, window.isLast, SAMPLE_ROWS);
  const rows = tokens.rows
    .map((cells, index) => ({
      cells: cells.map((cell) => cell.trim()),
      index,
      isPadded: cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(' ')),
    }))
    .filter(({ cells }) => cells.some(Boolean));
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [[width] = [0]] = [...counts].sort(([widthA, countA], [widthB, countB]) => countB - countA || widthB - widthA);
  const end = tokens.error?.row ?? Infinity;
  const fitting = rows.filter(({ cells, index }) => cells.length === width && index < end);
  return { ...separators, rows, width, score: width > 1 ? fitting.length : 0 };
}

/** The first rows of the window, split with the given delimiter or else with the one that fits them best. */
export function sampleRows(window: TextWindow, newline: Separators['newline'], given: string | undefined): Sample {
  const sampleWith = (delimiter: string): Sample => takeSample(window, { delimiter, newline });
  if (given !== undefined) return sampleWith(given);
  const samples = DELIMITERS.filter((delimiter) => window.text.includes(delimiter)).map(sampleWith);
  const [best] = samples.toSorted((a, b) => b.score - a.score);
  // Most rows have one cell. If the first has more, they are ragged, and must not pass for a file of one column.
  if (!best?.score) return samples.find(({ rows }) => rows[0]?.cells.length > 1) ?? sampleWith(',');
  // A space after every delimiter is part of it, so that a quote may follow. Not so where quotes come without one.
  const follows = (text: string): boolean => window.text.includes(best.delimiter + text);
  const spaced = follows(' ') && (follows(' "') || !follows('"')) ? sampleWith(`${best.delimiter} `) : best;
  const sameCells = spaced.score >= best.score && (spaced.width === best.width || spaced.score > best.score);
  return sameCells ? spaced : best;
}
