import type { Data } from 'apache-arrow/data';
import { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { Vector } from 'apache-arrow/vector';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import {
  type AnyType,
  dictionaryType,
  fitsType,
  intType,
  layoutOf,
  widthOf,
  withChildren,
  withType,
} from '../types/traits.js';
import { Chunked, malformed } from './arrow/chunked.js';
import { share } from './arrow/share.js';
import type { MergedDictionary, Shape } from './resident.js';

/** The shape of a type with no children and no dictionary. */
export function flatShape(name: string, type: DataType): Shape {
  const layout = layoutOf(type);
  return { name, type, layout, width: layout === 'fixed' ? widthOf(type) : 0, children: [] };
}

/** `indices`, or the narrowest wider Int that can number `entries`. */
export function indicesFor(indices: DataType, entries: number): DataType {
  const { isSigned, bitWidth } = indices as AnyType;
  let bits: number = bitWidth;
  while (entries > 2 ** (bits - Number(isSigned))) bits *= 2;
  return bits === bitWidth ? indices : intType(isSigned, bits);
}

/** Lays the chunks' dictionaries end to end. One that extends the one before, as IPC deltas do, is not repeated. */
function layOutDictionaries(chunks: readonly Data[]): { parts: Data[]; bases: Map<Vector, number> } {
  const parts: Data[] = [];
  const bases = new Map<Vector, number>();
  let [total, runIndex, runBase] = [0, 0, 0];
  for (const { dictionary } of chunks) {
    if (!dictionary || bases.has(dictionary)) continue;
    const continues = dictionary.data.every((part, i) => (parts[runIndex + i] ?? part) === part);
    if (!continues) [runIndex, runBase] = [parts.length, total];
    for (const part of dictionary.data.slice(parts.length - runIndex)) {
      parts.push(part);
      total += part.length;
    }
    bases.set(dictionary, runBase);
  }
  return { parts, bases };
}

function* dictionaryShape(scope: Scope, name: string, type: AnyType, chunks: readonly Data[]): Work<Shape> {
  const { parts, bases } = layOutDictionaries(chunks);
  if (!parts.every((part) => fitsType(part.type, type.dictionary))) {
    malformed(name, `its dictionary does not hold ${type.dictionary}`);
  }
  const entries = new Chunked(new Field(name, type.dictionary, true), parts);
  const values = new Vector([yield* share(scope, yield* shapeOf(scope, entries), entries)]);
  const dictionary: MergedDictionary = { values, baseOf: (input) => bases.get(input) ?? 0 };
  const ordered = type.isOrdered && new Set(bases.values()).size <= 1;
  const merged = dictionaryType(values.type, indicesFor(type.indices, values.length), type.id, ordered);
  return { name, type: merged, layout: 'codes', width: 4, children: [], dictionary };
}

function* shapeOfType(scope: Scope, name: string, type: DataType, chunks: readonly Data[]): Work<Shape> {
  const layout = layoutOf(type);
  if (layout === 'codes') return yield* dictionaryShape(scope, name, type as AnyType, chunks);
  if (!type.children) return flatShape(name, type);
  const children: Shape[] = [];
  for (const [i, field] of type.children.entries()) {
    const inner = chunks.flatMap((data) => data.children[i] ?? []);
    if (!inner.every((data) => fitsType(data.type, field.type))) malformed(name, `a child does not hold ${field.type}`);
    children.push(yield* shapeOfType(scope, name, field.type, inner));
  }
  const fields = type.children.map((field, i) => withType(field, children[i].type));
  const width = layout === 'fixedList' ? (type as AnyType).listSize : 1;
  return { name, type: withChildren(type, fields), layout, width, children };
}

/** A column's shape. Its dictionaries are merged into one, with indices widened if they need to be. */
export function shapeOf(scope: Scope, { name, type, chunks }: Chunked): Work<Shape> {
  return shapeOfType(scope, name, type, chunks);
}
