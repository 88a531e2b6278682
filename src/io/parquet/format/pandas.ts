// pandas stores no column for an index that counts in even steps. It notes the range in the footer instead.
import { Field } from 'apache-arrow/schema';
import { Int64 } from 'apache-arrow/type';

/** An index whose value in row `i` of the file is `start + i * step`. */
export interface RangeIndex {
  readonly field: Field;
  readonly start: number;
  readonly step: number;
}

/**
 * The range index in a footer's "pandas" entry. One with no name is only row numbers, and is left out. So is one of
 * another length, since tools that filter or split a file copy the entry as it is.
 */
export function readRangeIndex(
  json: string | undefined,
  rows: number,
  stored: ReadonlyMap<string, unknown>,
): RangeIndex | undefined {
  try {
    const [{ kind, name, start, stop, step }] = JSON.parse(json ?? '').index_columns;
    const isRange = kind === 'range' && [start, stop, step].every(Number.isSafeInteger);
    const fits = isRange && Math.max(0, Math.ceil((stop - start) / step)) === rows;
    if (!fits || typeof name !== 'string' || stored.has(name)) return undefined;
    return { field: new Field(name, new Int64(), false), start, step };
  } catch {
    return undefined;
  }
}
