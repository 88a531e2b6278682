import { LIMIT_RULES, type Limits } from '../../base/limits.js';
import { FLAG, OBJECT, oneOf, type Rule, type Rules, TEXT, TEXT_LIST } from '../../base/options.js';
import type { TypeLike } from '../../types/type-like.js';

/** The options of `readCsv` and `scanCsv`. */
export interface CsvOptions extends Limits {
  /** What separates cells. By default it is found: a comma, a semicolon, a tab or a vertical bar. */
  delimiter?: string;
  /** True by default. For a file with no header: its columns' names, or false for `column_1`, `column_2` and so on. */
  header?: boolean | readonly string[];
  /** How many lines to pass over before the header. By default, title rows are found. */
  skipRows?: number;
  /** The columns to read, in this order. */
  columns?: readonly string[];
  /** Types for the columns whose type should not be inferred. */
  types?: Record<string, TypeLike>;
  /** Texts that stand for null, such as `NA`. An empty cell always does. */
  nulls?: readonly string[];
  /** The decimal mark. The other mark is then read as a thousands separator. */
  decimal?: '.' | ',';
  /** How dates are written, such as `DD/MM/YYYY`. A time of day may follow each. */
  dateFormat?: string;
  /** A name that TextDecoder knows, such as `windows-1252` or `utf-16le`. `utf-8` by default. */
  encoding?: string;
}

/** The options of `writeCsv`. */
export interface WriteCsvOptions extends Limits {
  /** What separates cells: a comma by default. */
  delimiter?: string;
  /** True by default: text that a spreadsheet would run as a formula is written with an apostrophe before it. */
  escapeFormulas?: boolean;
}

const DELIMITER: Rule = [
  (value) => typeof value === 'string' && /^[^"\r\n\ufeff]+$/.test(value) && value.isWellFormed(),
  'a string with no quote or line break in it',
];
const [isTextList] = TEXT_LIST;

export const READ_RULES: Rules = {
  delimiter: DELIMITER,
  header: [
    (value) => typeof value === 'boolean' || (isTextList(value) && (value as string[]).length > 0),
    'true, false or an array of names',
  ],
  skipRows: [(value) => Number.isInteger(value) && (value as number) >= 0, 'a whole number, 0 or more'],
  columns: TEXT_LIST,
  types: OBJECT,
  nulls: TEXT_LIST,
  decimal: oneOf('.', ','),
  dateFormat: TEXT,
  encoding: TEXT,
  ...LIMIT_RULES,
};

export const WRITE_RULES: Rules = { delimiter: DELIMITER, escapeFormulas: FLAG, ...LIMIT_RULES };
