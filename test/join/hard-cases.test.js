// Inputs that trip join engines up.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as arrow from 'apache-arrow';
import { join, joinIndices, joinStream, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';
import { samplePaths } from '../support/samples.js';
import { assertRows, comparable, rawVector, tableOf, unitsVector, valuesOf } from '../support/tables.js';

/** Asserts the pairs of rows that two key columns give, under every plan. */
function assertPairs(left, right, expected, options) {
  for (const build of ['left', 'right']) {
    for (const strategy of ['direct', 'hash', 'radix']) {
      const found = joinIndices({ k: left }, { k: right }, { on: 'k', build, strategy, ...options });
      assert.equal(
        Array.from(found.left, (row, i) => [row, found.right[i]]),
        expected,
        `${build} ${strategy}`,
      );
    }
  }
}

function dictionaryOf(entries, codes) {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  return rawVector({ type, data: Int8Array.from(codes), dictionary: arrow.vectorFromArray(entries, new arrow.Utf8()) });
}

test('a null matches nothing, unless nullsEqual', () => {
  assertPairs([7, null], [null, 7], [[0, -1]], { how: 'semi' });
  assertPairs([7, null], [null, 7], [[1, -1]], { how: 'anti' });
  assertPairs(
    [7, null],
    [null, 7],
    [
      [0, -1],
      [1, -1],
    ],
    { how: 'semi', nullsEqual: true },
  );
  assertPairs(
    [0, null],
    [null, null],
    [
      [1, 0],
      [1, 1],
    ],
    { nullsEqual: true },
  );
  assertPairs(
    dictionaryOf([null, ''], [0, 1]),
    ['', null],
    [
      [0, 1],
      [1, 0],
    ],
    { nullsEqual: true },
  );
});

test('every NaN is one key', () => {
  const right = unitsVector(new arrow.Float64(), [0xfff0000000000123n, 0x3ff8000000000000n, null]);
  assertPairs([Number.NaN, 1.5], right, [
    [0, 0],
    [1, 1],
  ]);
});

test('the two zeros are one key, and each keeps its sign', () => {
  const table = join({ k: [0] }, { k: [-0] }, { on: 'k', coalesce: false });
  assert.ok(Object.is(table.getChild('k').get(0), 0) && Object.is(table.getChild('k_right').get(0), -0));
  assertPairs([-0], Int32Array.of(0), [[0, 0]]);
});

test('integers compare by value, never by their low bits or through a float', () => {
  assertPairs(Int32Array.of(5, -1), BigInt64Array.of(5n, 4294967295n, 4294967301n), [[0, 0]]);
  assertPairs(BigInt64Array.of(2n ** 60n, -1n), BigUint64Array.of(2n ** 60n + 1n, 2n ** 64n - 1n), []);
  assertPairs(BigInt64Array.of(1n, 2n), BigInt64Array.of(2n ** 32n + 1n, 2n), [[1, 1]]);
  assertPairs([2 ** 53, 2 ** 63, -(2 ** 63), 0.5], BigInt64Array.of(2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 0n), [
    [2, 2],
  ]);
  assertPairs(Int32Array.of(-(2 ** 31), 2 ** 31 - 1, -1), Int32Array.of(-1, 2 ** 31 - 1, -(2 ** 31)), [
    [0, 2],
    [1, 1],
    [2, 0],
  ]);
});

test('dictionaries compare by value, not by code', () => {
  assertPairs(dictionaryOf(['x', 'y'], [0]), dictionaryOf(['y', 'x'], [0, 1]), [[0, 1]]);
  assertPairs(dictionaryOf(['x', 'x'], [0, 1]), dictionaryOf(['x'], [0]), [
    [0, 0],
    [1, 0],
  ]);
});

test('timestamps compare across units', () => {
  const milliseconds = unitsVector(new arrow.TimestampMillisecond(), [2000n, 2001n, 0n]);
  assertPairs(unitsVector(new arrow.TimestampSecond(), [2n, 2n ** 61n]), milliseconds, [[0, 0]]);
});

test('booleans are keys', () => {
  assertPairs(
    [true, false, null],
    [false, true, true],
    [
      [0, 1],
      [0, 2],
      [1, 0],
    ],
  );
});

test('the columns of a key do not run together', () => {
  const right = { a: ['p', 'p_q'], b: ['q_r', 'r'], row: [0, 1] };
  assert.equal(valuesOf(join({ a: ['p_q'], b: ['r'] }, right, { on: ['a', 'b'] }), 'row'), [1]);
});

test('text and booleans with nulls, sliced at any offset, join as their copies do', () => {
  const rows = Array.from({ length: 30 }, (_, i) => ({ s: i % 4 ? `s${i % 7}` : null, b: i % 5 ? i % 3 === 0 : null }));
  const whole = tableOf({
    s: [new arrow.Utf8(), rows.map(({ s }) => s)],
    b: [new arrow.Bool(), rows.map(({ b }) => b)],
  });
  for (let offset = 1; offset <= 9; offset++) {
    for (const options of [{ on: 's', how: 'full' }, { on: 'b' }, { on: ['s', 'b'], how: 'anti' }]) {
      const expected = toRows(join(rows.slice(offset), rows.slice(offset, 20), options));
      assertRows(join(whole.slice(offset), whole.slice(offset, 20), options), expected);
    }
    assertRows(join(whole.slice(offset), [], { on: 's', how: 'left' }), rows.slice(offset));
  }
});

test('with no match or an empty side, a nested payload keeps its schema, and pads with nulls, not empty lists', () => {
  const nested = toTable([toTable({ k: [1], v: [[{ a: 'x' }]] }), toTable({ k: [2], v: [[{ a: 'y' }]] })]);
  for (const right of [nested, nested.slice(0, 0)]) {
    const none = join({ k: [9] }, right, { on: 'k' });
    assertRows(none, []);
    assert.is(String(none.schema), String(nested.schema));
    assertRows(join({ k: [9] }, right, { on: 'k', how: 'left' }), [{ k: 9, v: null }]);
  }
});

test('more than 2 GiB of text comes in several batches', () => {
  const text = 'x'.repeat(2 ** 20);
  const table = join({ k: [1], text: [text] }, { k: new Float64Array(2049).fill(1) }, { on: 'k', maxMemory: 2 ** 32 });
  assert.is(table.numRows, 2049);
  assert.ok(table.batches.every(({ data }) => data.children[1].valueOffsets.at(-1) === data.length * 2 ** 20));
  assert.ok(table.getChild('text').get(2048) === text);
});

test('one huge value among small ones splits only its own batches', () => {
  const right = {
    k: rowNumbers(5000),
    text: Array.from({ length: 5000 }, (_, i) => (i ? `${i}` : 'x'.repeat(2 ** 20))),
  };
  const keys = rowNumbers(200).map((i) => (i < 40 ? 0 : i));
  for (const how of ['inner', 'left']) {
    const table = join({ k: keys }, right, { on: 'k', how });
    assert.ok(table.batches.length > 1);
    assert.ok(toRows(table).every(({ k, text }, i) => k === keys[i] && text === right.text[k]));
  }
});

test('2^32 pairs are refused with their count, and a stream just streams them', async () => {
  const side = { k: new Int32Array(65_536), v: rowNumbers(65_536) };
  for (const call of [join, joinIndices])
    throwsCode(() => call(side, side, { on: 'k' }), 'LIMIT_EXCEEDED', /4294967296 rows/);
  let rows = 0;
  for await (const batch of joinStream([side], side, { on: 'k', maxMemory: 2 ** 24 })) {
    assert.equal(toRows(batch.slice(0, 1)), [{ k: 0, v: Math.floor(rows / 65_536), v_right: rows % 65_536 }]);
    rows += batch.numRows;
    if (rows > 5_000_000) break;
  }
  assert.ok(rows > 5_000_000);
});

test('offsets and codes that point outside their buffers are refused, as key or payload', () => {
  const text = (...offsets) =>
    rawVector({ type: new arrow.Utf8(), valueOffsets: Int32Array.from(offsets), data: new Uint8Array(4) });
  const item = new arrow.Field('item', new arrow.Int8());
  const child = arrow.makeData({ type: item.type, data: new Int8Array(2) });
  const bad = [
    text(0, 2, 5),
    text(0, 9, 4),
    text(-1, 0, 1),
    dictionaryOf(['x'], [0, 1]),
    dictionaryOf(['x'], [-1, 0]),
    rawVector({ type: new arrow.Int32(), length: 2, data: Int32Array.of(1) }),
    rawVector({
      type: new arrow.Utf8View(),
      views: Int32Array.of(0, 0, 0, 0, 20, 0, 0, 0),
      variadicBuffers: [new Uint8Array(19)],
    }),
    rawVector({ type: new arrow.List(item), valueOffsets: Int32Array.of(0, 1, 3), child }),
  ];
  for (const v of bad) {
    const [good, broken] = [{ k: [1, 2] }, { k: [1, 2], v }];
    throwsCode(() => join(broken, good, { on: 'k', how: 'left' }), 'BAD_DATA', /"v"/);
    throwsCode(() => join(good, broken, { on: 'k' }), 'BAD_DATA', /"v"/);
    if (v.numChildren === 0) throwsCode(() => join(broken, broken, { on: 'v' }), 'BAD_DATA', /"v"/);
    assert.is(join(good, good, { on: 'k' }).numRows, 2);
  }
});

const samples = samplePaths('arrow').filter((path) => !/lz4|zstd/.test(path));
if (samples.length === 0) test.skip("Apache's sample files are carried as payload", () => {});
for (const path of samples) {
  test(`${basename(path)} is carried as payload`, () => {
    const { batches, numRows, numCols } = arrow.tableFromIPC(readFileSync(path));
    // apache-arrow's IPC reader loses empty field names, which only that file has.
    const check = path.includes('fieldnames') ? (table, rows) => assert.equal(toRows(table), rows) : assertRows;
    for (let column = 0; column < numCols; column++) {
      const v = new arrow.Vector(batches.map(({ data }) => data.children[column]));
      const values = Array.from(toRows({ v }), (row) => row.v);
      const keys = [...rowNumbers(numRows).reverse(), -1, 0];
      const table = join({ k: keys }, { k: rowNumbers(numRows), v }, { on: 'k', how: 'left' });
      check(
        table,
        keys.map((k) => ({ k, v: values[k] ?? null })),
      );
      assert.is(String(table.schema.fields[1].type), String(v.type));
      // apache-arrow's own reading of each value is the independent check. It refuses some 64-bit values.
      const read = (vector, row) => {
        try {
          return comparable(vector.get(row));
        } catch (error) {
          return error.message;
        }
      };
      for (let row = 0; row < numRows; row++) assert.equal(read(table.getChild('v'), row), read(v, keys[row]));
      const odd = rowNumbers(numRows).filter((row) => row % 2);
      check(
        join({ k: rowNumbers(numRows), v }, { k: odd }, { on: 'k' }),
        Array.from(odd, (k) => ({ k, v: values[k] })),
      );
    }
  });
}

test.run();
