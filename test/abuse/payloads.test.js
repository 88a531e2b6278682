// Joins whose payloads have random nested types, against the same join over plain JavaScript values.
import { deepStrictEqual } from 'node:assert';
import * as arrow from 'apache-arrow';
import { collect, JoinIndex, join, joinAsync, joinStream } from 'arrow-join';
import { test } from 'uvu';
import { KINDS, referencePairs } from '../support/reference.js';
import { comparable, cutUp, seeded } from '../support/tables.js';
import { pick } from './kinds/outcome.js';

const field = (name, type) => new arrow.Field(name, type, true);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const text = (next) => 'é'.repeat(next(3)) + 'x'.repeat(next(20));

function bitmap(flags) {
  const bytes = new Uint8Array(Math.ceil(flags.length / 8));
  for (const [i, flag] of flags.entries()) bytes[i >> 3] |= flag << (i & 7);
  return bytes;
}

// A maker has a `type`, and `make(rows)` gives `{ data, values }`: Data laid out by hand, and what it means.
const leaf = (type, value) => (next) => ({
  type,
  make(rows) {
    const values = times(rows, () => (next(5) ? value(next) : null));
    const builder = arrow.makeBuilder({ type, nullValues: [null] });
    for (const each of values) builder.append(each);
    return { data: builder.finish().flush(), values };
  },
});

const LEAVES = [
  () => ({
    type: new arrow.Null(),
    make: (length) => ({ data: arrow.makeData({ type: new arrow.Null(), length }), values: times(length, () => null) }),
  }),
  leaf(new arrow.Bool(), (next) => next(2) === 0),
  leaf(new arrow.Int16(), (next) => next(999) - 500),
  leaf(new arrow.Int64(), (next) => BigInt(next(1e9)) << 30n),
  leaf(new arrow.Float64(), (next) => pick(next, [NaN, -0, next(99) / 8])),
  leaf(new arrow.FixedSizeBinary(3), (next) => Uint8Array.of(next(256), 1, next(256))),
  leaf(new arrow.Utf8(), text),
  leaf(new arrow.LargeUtf8(), text),
  leaf(new arrow.Utf8View(), text),
];

/** Data with nulls laid over some of `values`, whose contents stay underneath. */
function masked(next, props, values) {
  const valid = values.map(() => next(5) > 0);
  const data = arrow.makeData({ ...props, length: values.length, nullBitmap: bitmap(valid) });
  return { data, values: values.map((value, row) => (valid[row] ? value : null)) };
}

function list(next, inner) {
  const [item, large] = [inner(), next(2)];
  const type = new (large ? arrow.LargeList : arrow.List)(field('item', item.type));
  const make = (rows) => {
    const offsets = [next(3)];
    while (offsets.length <= rows) offsets.push(offsets.at(-1) + next(4));
    const child = item.make(offsets[rows] + next(3));
    const valueOffsets = large ? BigInt64Array.from(offsets, BigInt) : Int32Array.from(offsets);
    const values = times(rows, (row) => child.values.slice(offsets[row], offsets[row + 1]));
    return masked(next, { type, valueOffsets, child: child.data }, values);
  };
  return { type, make };
}

function fixedList(next, inner) {
  const [item, size] = [inner(), 1 + next(3)];
  const type = new arrow.FixedSizeList(size, field('item', item.type));
  const make = (rows) => {
    const child = item.make(rows * size);
    const values = times(rows, (row) => child.values.slice(row * size, (row + 1) * size));
    return masked(next, { type, child: child.data }, values);
  };
  return { type, make };
}

function struct(next, inner) {
  const members = times(1 + next(3), inner);
  const type = new arrow.Struct(members.map((member, i) => field(`m${i}`, member.type)));
  const make = (rows) => {
    const children = members.map((member) => member.make(rows));
    const values = times(rows, (row) => children.map((child) => child.values[row]));
    return masked(next, { type, children: children.map(({ data }) => data) }, values);
  };
  return { type, make };
}

function union(next, inner) {
  const [members, dense, ids] = [times(2, inner), next(2), [5, 2]];
  const fields = members.map((member, i) => field(`m${i}`, member.type));
  const type = new arrow.Union(dense ? arrow.UnionMode.Dense : arrow.UnionMode.Sparse, ids, fields);
  const make = (length) => {
    const choices = times(length, () => next(2));
    const counts = [0, 0];
    const valueOffsets = Int32Array.from(choices, (choice, row) => (dense ? counts[choice]++ : row));
    const children = members.map((member, i) => member.make(dense ? counts[i] : length));
    const typeIds = Int8Array.from(choices, (choice) => ids[choice]);
    return {
      data: arrow.makeData({ type, length, typeIds, valueOffsets, children: children.map(({ data }) => data) }),
      values: choices.map((choice, row) => children[choice].values[valueOffsets[row]]),
    };
  };
  return { type, make };
}

function dictionary(next, inner) {
  const entry = inner();
  if (entry.type.dictionary) return entry;
  const type = new arrow.Dictionary(entry.type, pick(next, [new arrow.Int8(), new arrow.Uint32()]));
  const make = (rows) => {
    const entries = entry.make(1 + next(9));
    const codes = times(rows, () => next(entries.values.length));
    const props = { type, data: type.indices.ArrayType.from(codes), dictionary: new arrow.Vector([entries.data]) };
    return masked(
      next,
      props,
      codes.map((code) => entries.values[code]),
    );
  };
  return { type, make };
}

function randomMaker(next, depth) {
  if (depth === 0) return pick(next, LEAVES)(next);
  return pick(next, [list, fixedList, struct, union, dictionary])(next, () => randomMaker(next, next(depth)));
}

/** A table of a key and a payload, as slices of several batches that each have their own dictionaries. */
function randomSide(next, name) {
  const payload = randomMaker(next, next(5));
  const side = { keys: [], values: [], batches: [] };
  for (let parts = 1 + next(3); parts > 0; parts--) {
    const [skipped, rows] = [next(10), pick(next, [0, 1, 9, 20])];
    const keys = times(skipped + rows, () => (next(8) ? next(12) : null));
    const { data, values } = payload.make(keys.length);
    const [k] =
      keys.length > 0
        ? arrow.vectorFromArray(keys, new arrow.Int32()).data
        : [arrow.makeData({ type: new arrow.Int32() })];
    const batch = new arrow.RecordBatch({ k, [name]: data }).slice(skipped);
    side.batches.push(...(next(2) && rows > 0 ? cutUp(new arrow.Table([batch]), next).batches : [batch]));
    side.keys.push(...keys.slice(skipped).map((key) => [key]));
    side.values.push(...values.slice(skipped));
  }
  return side;
}

const CALLS = [
  (next, left, right, options) => join(left, right, { ...options, build: pick(next, ['left', 'right']) }),
  (_, left, right, options) => join(left, new JoinIndex(right, { on: 'k' }), options),
  (_, left, right, options) => joinAsync(left, right, options),
  (_, left, right, options) => collect(joinStream(left, right, options)),
];

test('nested payloads, sliced and in many batches, keep their values through every join', async () => {
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? 300); seed++) {
    const next = seeded(seed);
    const sides = [randomSide(next, 'a'), randomSide(next, 'b')];
    for (const how of KINDS) {
      const options = { on: 'k', how, strategy: pick(next, ['direct', 'hash', 'radix']) };
      const table = await pick(next, CALLS)(next, sides[0].batches, sides[1].batches, options);
      const pairs = referencePairs(sides[0].keys, sides[1].keys, options);
      for (const [i, name] of (how === 'semi' || how === 'anti' ? ['a'] : ['a', 'b']).entries()) {
        const column = table.getChild(name);
        deepStrictEqual(
          times(table.numRows, (row) => comparable(column.get(row))),
          pairs.map((pair) => comparable(sides[i].values[pair[i]])),
          `seed ${seed}: ${name}, a ${column.type}, with ${JSON.stringify(options)}`,
        );
      }
    }
  }
});

test.run();
