// From leaves and their levels to a whole Arrow column. Each field's offsets and validity come from one pass over the
// levels of its first leaf, by the rule on `Levels`.
import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { damaged } from '../format/damage.js';
import type { Chunk, RowGroup } from '../format/metadata.js';
import type { Leaf, Node } from '../format/schema.js';
import { type Decoded, decodeChunk } from './chunk.js';
import { toArrow, type Validity } from './convert.js';
import type { Workspace } from './workspace.js';

const UNEVEN = "its levels don't agree on how many values there are";

function readValidity(node: Node, { entries, repetitions, definitions }: Decoded, workspace: Workspace): Validity {
  const isLeaf = node.children.length === 0;
  if (!definitions && (isLeaf || !repetitions)) return { length: entries, nullCount: 0, bitmap: undefined };
  const { repetition, floor, definition } = node;
  const bitmap = workspace.bytes(Math.ceil(entries / 8));
  let [length, valid] = [0, 0];
  for (let i = 0; i < entries; i++) {
    const level = definitions ? definitions[i] : definition;
    if (level < floor || (repetitions && repetitions[i] > repetition)) continue;
    const bit = Number(level >= definition);
    bitmap[length >> 3] |= bit << (length & 7);
    valid += bit;
    length++;
  }
  return { length, nullCount: length - valid, bitmap: valid < length ? bitmap : undefined };
}

function readOffsets(
  list: Node,
  length: number,
  { entries, repetitions, definitions }: Decoded,
  workspace: Workspace,
): Int32Array {
  const offsets = workspace.ints(length + 1);
  const [item] = list.children;
  let [slot, items] = [0, 0];
  for (let i = 0; i < entries; i++) {
    const level = definitions ? definitions[i] : item.floor;
    const repetition = (repetitions as Uint8Array)[i];
    if (repetition <= list.repetition && level >= list.floor) offsets[slot++] = items;
    if (repetition <= item.repetition && level >= item.floor) items++;
  }
  offsets[length] = items;
  return offsets;
}

function assemble(node: Node, decoded: (leaf: Leaf) => Decoded, workspace: Workspace): Data {
  const { type } = node.field;
  const [leaf] = node.leaves;
  const first = decoded(leaf);
  const validity = readValidity(node, first, workspace);
  const { length, nullCount, bitmap } = validity;
  if (node.children.length === 0) return toArrow(leaf, first.values.finish(length, bitmap), validity, workspace);
  const offsets = type.typeId === Type.Struct ? undefined : readOffsets(node, length, first, workspace);
  const children = node.children.map((child) => assemble(child, decoded, workspace));
  if (children.some((child) => child.length !== (offsets ? offsets[length] : length))) damaged(UNEVEN);
  return new Data(type, 0, length, nullCount, [offsets, undefined, bitmap ?? new Uint8Array(0)], children);
}

/** Decodes one column of a row group. `bytesOf` gives each chunk's bytes, which the result never points into. */
export function decodeColumn(
  node: Node,
  group: RowGroup,
  bytesOf: (chunk: Chunk) => Uint8Array,
  workspace: Workspace,
): Data {
  const leaves = new Map<Leaf, Decoded>();
  for (const leaf of node.leaves) {
    const chunk = group.chunks[leaf.index];
    leaves.set(leaf, decodeChunk(bytesOf(chunk), chunk, leaf, workspace));
  }
  const column = assemble(node, (leaf) => leaves.get(leaf) as Decoded, workspace);
  return column.length === group.numRows ? column : damaged(UNEVEN);
}
