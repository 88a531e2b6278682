import type { ConvertedType, ParquetType } from 'hyparquet';
import { ConvertedTypes, FieldRepetitionTypes, ParquetTypes } from 'hyparquet/src/constants.js';
import { MAX_NESTING } from '../../../base/limits.js';
import { natural, PastLimit } from './damage.js';

/** A decoded Thrift structure. Nothing in it has been checked. */
// biome-ignore lint/suspicious/noExplicitAny: any field may hold anything, and `blame` reports what goes wrong
export type Thrift = any;

/** One node of a file's schema, as written. */
export interface Element {
  readonly name: string;
  readonly optional: boolean;
  readonly repeated: boolean;
  /** Undefined for a group. */
  readonly physical: ParquetType | undefined;
  readonly converted: ConvertedType | undefined;
  readonly raw: Thrift;
  readonly children: readonly Element[];
}

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** A Thrift string. An absent one is empty. */
export function text(bytes: Uint8Array | undefined): string {
  return decoder.decode(bytes);
}

/** The schema's tree, from its depth-first list. */
export function readElements(list: Thrift[]): Element {
  let next = 0;
  const read = (depth: number): Element => {
    // A list or a map takes two levels.
    if (depth > 2 * MAX_NESTING) throw new PastLimit(`its schema nests more than ${MAX_NESTING} deep`);
    const raw = list[next++];
    const length = natural(raw.field_5 ?? 0, "a group's count of columns", list.length - next);
    const repetition = FieldRepetitionTypes[raw.field_3];
    const isLeaf = length === 0 && raw.field_1 !== undefined;
    const children: Element[] = [];
    while (children.length < length) children.push(read(depth + 1));
    return {
      name: text(raw.field_4),
      optional: repetition === 'OPTIONAL',
      repeated: repetition === 'REPEATED',
      physical: isLeaf
        ? (ParquetTypes[natural(raw.field_1, "a column's type", ParquetTypes.length - 1)] as ParquetType)
        : undefined,
      converted: ConvertedTypes[raw.field_6],
      raw,
      // A group with no columns stores nothing.
      children: children.filter((child) => child.physical || child.children.length > 0),
    };
  };
  return read(0);
}
