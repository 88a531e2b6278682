// Parquet stores a nested column as its leaves. Each entry of a leaf has a definition level, which counts the optional
// and repeated fields above it that are present, and a repetition level, which says in which list it is a new item.
//
//   rows         [[1, null], [], null]
//   values        1  null  null  null
//   definition    3  2     1     0
//   repetition    0  1     0     0
import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { fail, show } from '../../../base/errors.js';
import { entryAt, isValidAt } from '../../../column/plain/scalars.js';
import type { Stored } from './leaf.js';
import type { Leaf } from './schema.js';

/** A leaf's entries. Levels that could only be 0 are left out. */
export interface Entries {
  readonly values: Stored[];
  readonly definitionLevels: number[];
  readonly repetitionLevels: number[];
  readonly maxDefinitionLevel: number;
}

const firstItem = ({ valueOffsets, stride }: Data, row: number): number =>
  valueOffsets ? Number(valueOffsets[row]) : row * stride;

/** At least as many as the entries that rows [start, end) of a column give its longest leaf. */
export function countEntries(data: Data, start = 0, end = data.length): number {
  const { children, dictionary, type } = data;
  if (dictionary?.type.children) {
    let count = 0;
    for (let row = start; row < end; row++) {
      const [part, entry] = isValidAt(data, row) ? entryAt(data, row) : [];
      count += part ? countEntries(part, entry, (entry as number) + 1) : 1;
    }
    return count;
  }
  if (type.typeId === Type.Struct)
    return children.reduce((most, child) => Math.max(most, countEntries(child, start, end)), 0);
  if (children.length === 0 || start === end) return end - start;
  return end - start + countEntries(children[0], firstItem(data, start), firstItem(data, end));
}

/** The entries of one leaf of a column, which is in `chunks`. */
export function entriesOf({ steps, read, path }: Leaf, chunks: readonly Data[]): Entries {
  const values: Stored[] = [];
  const definitionLevels: number[] = [];
  const repetitionLevels: number[] = [];
  const maxDefinitionLevel = steps.reduce((sum, step) => sum + Number(step.optional) + Number(step.repeats), 0);
  const hasLists = steps.some((step) => step.repeats);

  function add(value: Stored, definition: number, repetition: number): void {
    values.push(value);
    if (maxDefinitionLevel > 0) definitionLevels.push(definition);
    if (hasLists) repetitionLevels.push(repetition);
  }

  /** `lists` is how many lists the field at `depth` is inside. */
  function visit(depth: number, data: Data, row: number, definition: number, repetition: number, lists: number): void {
    const { optional, repeats, child } = steps[depth];
    const present = definition + Number(optional);
    if (!isValidAt(data, row)) {
      if (!optional) fail('BAD_DATA', `Column ${show(path[1].name)} has a map with a null entry or key.`);
      add(null, definition, repetition);
    } else if (data.dictionary) {
      const [part, entry] = entryAt(data, row);
      visit(depth, part, entry, definition, repetition, lists);
    } else if (depth === steps.length - 1) add(read(data, row), present, repetition);
    else if (!repeats) visit(depth + 1, data.children[child], row, present, repetition, lists);
    else {
      const start = firstItem(data, row);
      const end = firstItem(data, row + 1);
      if (start === end) add(null, present, repetition);
      for (let item = start; item < end; item++) {
        visit(depth + 1, data.children[0], item, present + 1, item === start ? repetition : lists + 1, lists + 1);
      }
    }
  }

  for (const data of chunks) {
    for (let row = 0; row < data.length; row++) visit(0, data, row, 0, 0, 0);
  }
  return { values, definitionLevels, repetitionLevels, maxDefinitionLevel };
}
