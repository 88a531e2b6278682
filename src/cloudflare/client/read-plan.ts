// Decides which index a read uses, and what each of its tablets is sent.

import type { Table } from 'apache-arrow/table';
import { fail, show, showAll } from '../../base/errors.js';
import { Frame } from '../../column/frame.js';
import { gatherTable } from '../../column/gather.js';
import { readSource } from '../../column/table/source.js';
import type { TableLike } from '../../column/table/table-like.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { JoinCall } from '../../join/call.js';
import { filtersLeft, JOIN_RULES } from '../../join/options.js';
import { describeOutput, noRows } from '../../join/output/columns.js';
import { RangeRouter } from '../../route/range-router.js';
import { emptyTable, encodeBlocks, selectColumns, totalBytes } from '../protocol/blocks.js';
import type { Call } from '../protocol/call.js';
import { type Index, type Layout, Splitter } from '../protocol/layout.js';
import type { JoinShape, RemoteSide } from '../protocol/messages.js';
import { distinctRows } from './distinct.js';
import type { Reader } from './read-index.js';
import type { TableLink } from './table-link.js';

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

/** A join that has been checked against the table's columns. */
interface PreparedJoin {
  readonly shape: JoinShape;
  /** The result with no rows. */
  readonly empty: Table;
  /** As much of the right side as the result needs. */
  readonly right: Table;
}

function* prepareJoin(scope: Scope, layout: Layout, input: TableLike, shape: JoinShape): Work<PreparedJoin> {
  const [left, right] = yield* new JoinCall('join', input, shape, JOIN_RULES).readInputs(scope, layout.empty);
  const output = yield* describeOutput(scope, left, right, shape, 'whole');
  const shown = output.columns.filter(({ side }) => side === 'right').map(({ column }) => column);
  let needed = right.frame.withColumns([...new Set([...right.keys, ...shown])]);
  if (filtersLeft(shape)) needed = yield* needed.take(scope, yield* distinctRows(scope, [...needed.columns]));
  return {
    // The columns that stand in for those of an empty array of rows have their output names already.
    shape: right.frame.shapeless ? { ...shape, prefix: undefined } : shape,
    empty: yield* gatherTable(scope, noRows(output)),
    right: yield* gatherTable(scope, needed),
  };
}

function encode({ scope }: Call, table: Table): Uint8Array[] {
  const blocks = encodeBlocks(scope, [table]).map(({ bytes }) => bytes);
  scope.hold(totalBytes(blocks), 'The right side');
  return blocks;
}

function* noRowsOf(scope: Scope, { empty }: Layout, columns: readonly string[]): Work<Table> {
  return yield* gatherTable(scope, selectColumns(Frame.of(scope, yield* readSource(scope, empty)), columns));
}

/** Asks each tablet of an index for some columns of its rows, or for all. */
export function planScan(call: Call, layout: Layout, name: string, columns?: readonly string[]): ReadPlan {
  const empty = columns ? call.run((scope) => noRowsOf(scope, layout, columns)) : layout.empty;
  return { index: layout.index(name), reader: () => ({ columns }), empty };
}

/** Sends a plain right side to every tablet or, where an index is ranged on the keys, only its own rows to each. */
export function planGlobalJoin(call: Call, layout: Layout, input: TableLike, given: JoinShape): ReadPlan {
  const { shape, empty, right } = call.run((scope) => prepareJoin(scope, layout, input, given));
  const { how } = shape;
  const [ranged] = rangedIndexes(layout, shape);
  const keepsUnmatched = how === 'left' || how === 'anti';
  const none = keepsUnmatched ? encode(call, emptyTable(right.schema)) : undefined;

  const whole = ranged || right.numRows === 0 ? undefined : encode(call, right);
  const shares = new Map<Index, Map<number, Uint8Array[]>>();
  const shareOf = (index: Index, tablet: number): Uint8Array[] | undefined => {
    if (!shares.has(index)) {
      const splitter = new Splitter({ keys: pairedKeys(index, shape) as string[], ranges: index.ranges.toJSON() });
      const parts = splitter.split(call.scope, right);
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
  const prepared = call.run((scope) => prepareJoin(scope, left.layout, right.layout.empty, shape));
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
  const columns = prepared.right.schema.fields.map((field) => field.name);
  const none = encode(call, prepared.right);
  const reader: Reader = ({ ranges }, tablet) => {
    const bounds = ranges.space.keys.slice(Math.max(0, tablet - 1), tablet + 1);
    const within = { keys, ranges: RangeRouter.of(ranges.space.types, bounds).toJSON(), range: Math.min(tablet, 1) };
    const remote: RemoteSide = { table: right.name, owner, layout: layout.stored, index: name, columns, within };
    return { join: { shape, right: none, remote } };
  };
  return { index: ours, reader, empty: prepared.empty };
}
