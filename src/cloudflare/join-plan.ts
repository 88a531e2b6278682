// Decides what each tablet is sent for a join.

import type { Table } from 'apache-arrow/table';
import { fail, show, showAll } from '../base/errors.js';
import { readSource } from '../column/table/source.js';
import type { TableLike } from '../column/table/table-like.js';
import { assemble } from '../column/table/to-table.js';
import { Context } from '../engine/context.js';
import { join } from '../join/join.js';
import { RangeRouter } from '../route/range-router.js';
import { emptyTable, encodeBlocks, scoped, selectColumns } from './blocks.js';
import { type Call, totalBytes } from './call.js';
import { distinctRows } from './distinct.js';
import { type Index, keyColumns, type Layout, Ranger } from './layout.js';
import type { JoinShape, RemoteSide } from './protocol.js';
import type { Reader } from './read.js';
import type { TableLink } from './table-link.js';

const RIGHT = 'the right table';

/** The index to read, what to ask of its tablets, and the result with no rows. */
export interface ReadPlan {
  readonly index: Index;
  readonly reader: Reader;
  readonly empty: Table;
}

/** The right's keys that pair with an index's, if the index is ranged on keys of the join alone. */
function pairedKeys({ keys }: Index, { leftOn, rightOn }: JoinShape): string[] | undefined {
  return keys.every((key) => leftOn.includes(key)) ? keys.map((key) => rightOn[leftOn.indexOf(key)]) : undefined;
}

/** The indexes that are ranged on keys of the join, the most finely cut first. */
function rangedIndexes({ indexes }: Layout, shape: JoinShape): Index[] {
  return indexes.filter((index) => pairedKeys(index, shape)).sort((a, b) => b.tablets.length - a.tablets.length);
}

/** The columns of the right side that the result can need. */
function neededColumns({ schema }: Table, { how, rightOn, columns, suffix = '_right' }: JoinShape): string[] {
  const isShown = (name: string): boolean =>
    how !== 'semi' && how !== 'anti' && (!columns || columns.includes(name) || columns.includes(name + suffix));
  return schema.fields.map(({ name }) => name).filter((name) => rightOn.includes(name) || isShown(name));
}

function encode({ budget }: Call, table: Table): Uint8Array[] {
  const blocks = scoped(budget, () => encodeBlocks(budget, [table])).map(({ bytes }) => bytes);
  budget.reserve(totalBytes(blocks), 'The right side');
  return blocks;
}

/** Sends a plain right side to every tablet or, where an index is ranged on the keys, only its own rows to each. */
export function planGlobalJoin(call: Call, layout: Layout, input: TableLike, shape: JoinShape): ReadPlan {
  const { budget } = call;
  const { how = 'inner', rightOn } = shape;
  const all = new Context(budget).run(function* (scope) {
    const source = yield* readSource(scope, input);
    const keys = Object.fromEntries(rightOn.map((name) => [name, []]));
    return yield* assemble(scope, source.shapeless ? yield* readSource(scope, keys) : source);
  });
  const empty = join(layout.empty, emptyTable(all.schema), shape);
  let right = selectColumns(all, neededColumns(all, shape), RIGHT);
  if (how === 'semi' || how === 'anti') right = distinctRows(budget, right);
  const [ranged] = rangedIndexes(layout, shape);
  const keepsUnmatched = how === 'left' || how === 'anti';
  const none = keepsUnmatched ? encode(call, emptyTable(right.schema)) : undefined;

  const whole = ranged || right.numRows === 0 ? undefined : encode(call, right);
  const shares = new Map<Index, Map<number, Uint8Array[]>>();
  const shareOf = (index: Index, tablet: number): Uint8Array[] | undefined => {
    if (!shares.has(index)) {
      const ranger = new Ranger({ keys: pairedKeys(index, shape) as string[], ranges: index.ranges.toJSON() });
      const parts = scoped(budget, () => ranger.split(budget, right));
      shares.set(index, new Map(parts.map((part) => [part.tablet, encode(call, part.rows)])));
    }
    return shares.get(index)?.get(tablet);
  };
  const reader: Reader = (index, tablet) => {
    const blocks = (ranged ? shareOf(index, tablet) : whole) ?? none;
    return blocks && { join: { shape, right: blocks } };
  };
  return { index: ranged ?? layout.indexes[0], reader, empty };
}

function findPair(left: Layout, right: Layout, shape: JoinShape): [Index, Index] | undefined {
  for (const ours of rangedIndexes(left, shape)) {
    const keys = JSON.stringify(pairedKeys(ours, shape));
    const theirs = right.indexes.find((index) => JSON.stringify(index.keys) === keys);
    if (theirs) return [ours, theirs];
  }
  return undefined;
}

/** Has each tablet fetch its own range of another sharded table. */
export async function planRangeJoin(
  call: Call,
  left: TableLink,
  right: TableLink,
  shape: JoinShape,
): Promise<ReadPlan> {
  const empty = join(left.layout.empty, right.layout.empty, shape);
  if (!findPair(left.layout, right.layout, shape)) await Promise.all([left.reload(call), right.reload(call)]);
  const pair = findPair(left.layout, right.layout, shape);
  if (!pair) {
    const [ours] = rangedIndexes(left.layout, shape);
    const [table, keys] = ours ? [right.name, pairedKeys(ours, shape) as string[]] : [left.name, shape.leftOn];
    const problem = `Sharded tables join range by range, and ${show(table)} has no index on ${showAll(keys)}`;
    fail('INVALID_ARGUMENT', `${problem}. Make one with addIndex.`);
  }
  const [ours, { name, keys }] = pair;
  const { layout, owner } = right;
  const columns = neededColumns(layout.empty, shape);
  const none = encode(call, selectColumns(layout.empty, columns, RIGHT));
  const reader: Reader = ({ ranges }, tablet) => {
    const bounds = ranges.space.keys.slice(Math.max(0, tablet - 1), tablet + 1);
    const within = { keys, ranges: RangeRouter.of(ranges.space.types, bounds).toJSON(), range: Math.min(tablet, 1) };
    const remote: RemoteSide = { table: right.name, owner, layout: layout.stored, index: name, columns, within };
    return { join: { shape, right: none, remote } };
  };
  return { index: ours, reader, empty };
}

/** A test of whether a tablet may have keys `within` a range. The two may have boundaries of different types. */
export function overlapping({ ranges, range }: RemoteSide['within']): (index: Index, tablet: number) => boolean {
  const ours = RangeRouter.fromJSON(ranges);
  const place = (router: RangeRouter, { space }: RangeRouter, boundary: number): number =>
    router.route(keyColumns(space.types, [space.keys[boundary]]))[0];
  return ({ ranges: theirs }, tablet) =>
    (range === 0 || place(theirs, ours, 0) <= tablet) && (tablet === 0 || place(ours, theirs, tablet - 1) <= range);
}
