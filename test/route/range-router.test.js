import * as arrow from 'apache-arrow';
import { RangeRouter } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { seeded, shuffle, unitsVector } from '../support/tables.js';
import { ascending, encoded, KINDS, rangesOf } from './keys.js';

const int32 = new arrow.Int32();
const over = (type, ...values) => new RangeRouter({ types: [type], boundaries: values.map((value) => [value]) });
const route = (router, ...columns) => [...router.route(columns)];

function checkAgainstModel(kinds, next, count) {
  const spreads = kinds.map(() => next(3));
  const draw = () => kinds.map((kind, i) => (next(12) === 0 ? null : kind.draw(next, spreads[i])));
  const boundaries = ascending(Array.from({ length: count }, draw));
  const near = (key) =>
    key.flatMap((value, i) => [null, ...(value === null ? [] : kinds[i].around(value))].map((to) => key.with(i, to)));
  const keys = [...boundaries, ...boundaries.flatMap(near), ...Array.from({ length: 20 }, draw)];
  const router = new RangeRouter({
    types: kinds.map(({ type }) => type),
    boundaries: boundaries.map((key) => key.map((value, i) => (value === null ? null : kinds[i].plain(value)))),
  });
  const expected = rangesOf(keys, boundaries).slice(3);
  const copies = [router, RangeRouter.fromJSON(JSON.parse(JSON.stringify(router)))];
  copies.push(new RangeRouter({ types: kinds.map(({ type }) => type), boundaries: router.boundaries }));
  for (const copy of copies) {
    const columns = kinds.map((kind, i) => {
      const values = keys.map((key) => key[i]);
      return (next(3) === 0 ? encoded(kind, values) : kind.vector(values)).slice(3);
    });
    assert.is(route(copy, ...columns).join(), expected.join(), `${columns.map(({ type }) => type)} in ${count}`);
  }
}

test('keys on, under and over every boundary go where a plain comparator puts them, for every type', () => {
  const next = seeded(1);
  for (const kind of KINDS)
    for (const count of [0, 1, 2, 8, 9, 16, 17, 40, 120]) checkAgainstModel([kind], next, count);
});

test('keys of several columns do too', () => {
  const next = seeded(2);
  for (let round = 0; round < 250; round++) {
    const kinds = Array.from({ length: 2 + next(3) }, () => KINDS[next(KINDS.length)]);
    checkAgainstModel(kinds, next, next(25));
  }
});

test('trees of every depth, and inputs of many chunks, are searched', () => {
  const rows = Array.from({ length: 70_001 }, (_, i) => i);
  const text = (value) => `shared/prefix/${String(value).padStart(6, '0').replaceAll(/\d/g, '$&--')}`;
  const columns = [
    Int32Array.from(rows),
    BigInt64Array.from(rows, BigInt),
    arrow.vectorFromArray(rows.map(text), new arrow.Utf8()),
  ];
  for (const size of [81, 82, 289, 290, 4913, 4914, 65_536]) {
    const values = rows.slice(1, size);
    const expected = rows.map((row) => Math.min(row, size - 1)).join();
    const routers = [int32, new arrow.Int64()].map(
      (type) => new RangeRouter({ types: [type], boundaries: values.map((v) => [v]) }),
    );
    routers.push(new RangeRouter({ types: [new arrow.Utf8()], boundaries: values.map((v) => [text(v)]) }));
    for (const [i, router] of routers.entries())
      assert.ok(router.route([columns[i]]).join() === expected, `${size} ${i}`);
  }
});

test('a column of another number type is compared by value, even where the router cannot hold it', () => {
  const next = seeded(3);
  const numbers = KINDS.filter(({ type }) =>
    [arrow.Type.Int, arrow.Type.Float, arrow.Type.Decimal].includes(type.typeId),
  );
  for (const ours of numbers) {
    for (const theirs of numbers) {
      const ids = [ours.type.typeId, theirs.type.typeId];
      if (ids.includes(arrow.Type.Float) && ids.includes(arrow.Type.Decimal)) continue;
      const draw = (kind) => [kind.draw(next, next(3)), BigInt(next(3))];
      const boundaries = ascending(Array.from({ length: 20 }, () => draw(ours)));
      const keys = Array.from({ length: 80 }, () => draw(theirs));
      const plain = boundaries.map(([value, second]) => [ours.plain(value), second]);
      const router = new RangeRouter({ types: [ours.type, int32], boundaries: plain });
      const columns = [theirs.vector(keys.map(([value]) => value)), keys.map(([, second]) => second)];
      assert.equal(route(router, ...columns), rangesOf(keys, boundaries), `${theirs.type} against ${ours.type}`);
    }
  }
});

test('boundaries between two values of the column are rounded the right way', () => {
  const big = 2 ** 53;
  assert.equal(
    route(over(new arrow.Int64(), BigInt(-big) - 1n, BigInt(big) + 1n), [-big - 2, -big, big, big + 2]),
    [0, 1, 1, 2],
  );
  assert.equal(route(over(new arrow.Decimal(2, 9), '-1.50', '1.25', '1.75'), Int8Array.of(-2, -1, 1, 2)), [0, 1, 1, 3]);
  assert.equal(route(over(int32, 2), unitsVector(new arrow.Decimal(3, 20), [1999n, 2000n])), [0, 1]);
  const seconds = unitsVector(new arrow.TimestampSecond(), [-2n, -1n, 2n, 3n]);
  assert.equal(route(over(new arrow.TimestampMillisecond(), -1001n, 2000n, 2001n), seconds), [0, 1, 2, 3]);
  const days = unitsVector(new arrow.DateMillisecond(), [86_399_999n, 86_400_000n]);
  assert.equal(route(over(new arrow.DateDay(), new Date('1970-01-02')), days), [0, 1]);
  const pairs = new RangeRouter({ types: [new arrow.Float64(), int32], boundaries: [[2.5, 9]] });
  assert.equal(route(pairs, Int32Array.of(2, 3, 3), [100, null, 0]), [0, 1, 1]);
});

test('keys that a join calls equal share a range', () => {
  const otherNaN = new Float64Array(BigUint64Array.of(0xfff8000000000001n).buffer);
  const router = over(new arrow.Float64(), -0, Infinity, NaN);
  assert.equal(route(router, [-Number.MIN_VALUE, -0, 0, Infinity, NaN]), [0, 1, 1, 2, 3]);
  assert.equal(route(router, otherNaN), [3]);
  assert.equal(route(router, arrow.vectorFromArray([-1, -0, Infinity], new arrow.Float16())), [0, 1, 2]);
});

test('plain values convert to the type of the boundaries, and a column of nulls fits any', () => {
  assert.equal(route(over(new arrow.Decimal(1, 5), '2.5'), ['2.4', 2.5, 3n, null]), [0, 1, 1, 0]);
  assert.equal(route(over(new arrow.TimestampSecond(), 60n), [new Date(59_000), new Date(60_000)]), [0, 1]);
  assert.equal(route(over(new arrow.Utf8(), null, ''), [null, undefined]), [1, 1]);
  assert.equal(route(over(new arrow.Null(), null), ['a', null]), [1, 1]);
  assert.equal(route(over(new arrow.Null(), null), [null]), [1]);
  assert.equal(route(over(int32, 1), []), []);
});

test('a router keeps its own copy of its boundaries', () => {
  const bytes = Buffer.of(5);
  const router = over(new arrow.Binary(), bytes);
  bytes[0] = 0;
  router.boundaries[0][0][0] = 0;
  assert.equal(route(router, [Uint8Array.of(4), Uint8Array.of(5)]), [0, 1]);
});

test('bad boundaries and columns are refused', () => {
  throwsCode(() => over(int32, 1, 3, 3), 'INVALID_ARGUMENT', /boundary 2, \[3\], follows \[3\]/);
  throwsCode(() => over(new arrow.Float64(), -0, 0), 'INVALID_ARGUMENT', /ascend strictly/);
  throwsCode(() => over(new arrow.Utf8(), '😀', '\uff5e'), 'INVALID_ARGUMENT', /ascend strictly/);
  throwsCode(() => over(int32, 'a'), 'TYPE_MISMATCH', /Boundary 0 has "a" in column 0, which Int32/);
  throwsCode(() => over(int32, 1.5), 'TYPE_MISMATCH');
  throwsCode(() => over(new arrow.List(new arrow.Field('item', int32))), 'TYPE_MISMATCH', /no order/);
  throwsCode(() => new RangeRouter({ types: [int32], boundaries: [[1, 2]] }), 'INVALID_ARGUMENT', /2 values/);
  throwsCode(() => new RangeRouter({ types: [int32], boundaries: [1] }), 'INVALID_ARGUMENT', /an array/);
  throwsCode(() => new RangeRouter({ types: [], boundaries: [] }), 'INVALID_ARGUMENT');
  throwsCode(() => new RangeRouter(), 'INVALID_ARGUMENT', /types/);
  throwsCode(() => new RangeRouter({ types: [int32], boundaries: new Array(2 ** 20) }), 'LIMIT_EXCEEDED');
  const router = over(int32, 1);
  throwsCode(() => route(router, arrow.vectorFromArray(['a'])), 'TYPE_MISMATCH', /"key 0" is .*Utf8.*Int32/);
  throwsCode(() => route(router, [1, 'a']), 'TYPE_MISMATCH', /row 1/);
  throwsCode(() => route(router, [1], [2]), 'INVALID_ARGUMENT', /2 columns/);
  throwsCode(() => route(router, 'abc'), 'INVALID_ARGUMENT');
  throwsCode(() => route(new RangeRouter({ types: [int32, int32], boundaries: [] }), [1], []), 'INVALID_ARGUMENT');
  assert.equal(route(router, [0, 1]), [0, 1]);
});

test('overlapping includes both ends', () => {
  const router = over(int32, 10, 20, 30);
  assert.equal(router.overlapping([10], [20]), [1, 2]);
  assert.equal(router.overlapping([9.5], [19]), [0, 1]);
  assert.equal(router.overlapping([null], [Infinity]), [0, 1, 2, 3]);
  assert.equal(router.overlapping([15], [12]), []);
  assert.equal(router.overlapping([35], [2]), []);
});

test('split moves no row outside the range that it cuts', () => {
  const router = over(int32, 10, 20);
  const rows = Int32Array.from({ length: 30 }, (_, i) => i);
  for (const cut of [5, 15, 25]) {
    const expected = route(router, rows).map((range, row) => range + (row >= cut));
    assert.equal(route(router.split([cut]), rows), expected);
  }
  assert.is(router.size, 3);
  throwsCode(() => router.split([20]), 'INVALID_ARGUMENT', /\[20\] is a boundary already/);
});

function sizes(router, columns) {
  const counts = new Array(router.size).fill(0);
  for (const range of router.route(columns)) counts[range]++;
  return counts;
}

test('balanced keeps every range of distinct keys within 1.1 times the mean', () => {
  const sorted = Float64Array.from({ length: 100_000 }, (_, i) => i ** 3);
  const periodic = sorted.map((_, i) => (i % 50) * 1e6 + i);
  const text = shuffle(Array.from(sorted.subarray(0, 5000), String), seeded(4));
  const cases = [
    [sorted],
    [periodic],
    [shuffle(sorted.slice(), seeded(5))],
    [text],
    [sorted.map((_, i) => i % 3), sorted],
  ];
  for (const columns of cases) {
    for (const ranges of [1, 2, 16, 100]) {
      const counts = sizes(RangeRouter.balanced(columns, ranges), columns);
      assert.is(counts.length, ranges);
      assert.ok(Math.max(...counts) <= (1.1 * columns[0].length) / ranges, `${counts}`);
    }
  }
});

test('balanced gives fewer ranges, none empty, where keys repeat', () => {
  const skewed = [arrow.vectorFromArray(Array.from({ length: 9000 }, (_, i) => ['a', 'z', null][i % 100] ?? 'm'))];
  const counts = sizes(RangeRouter.balanced(skewed, 8), skewed);
  assert.ok(counts.length < 8 && !counts.includes(0), `${counts}`);
  assert.is(RangeRouter.balanced([new Int32Array(1000)], 8).size, 1);
  assert.is(RangeRouter.balanced([[]], 8).size, 1);
  assert.is(RangeRouter.balanced([[null, null]], 8).size, 1);
  assert.equal(RangeRouter.balanced([[3, 1, 2]], 8).boundaries, [[2], [3]]);
  throwsCode(() => RangeRouter.balanced([[1]], 0), 'INVALID_ARGUMENT');
});

test.run();
