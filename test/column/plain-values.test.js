import * as arrow from 'apache-arrow';
import { Deadline, join, joinAsync, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { everyType } from '../memory-table/every-type.js';
import { rejectsCode, throwsCode } from '../support/errors.js';
import { assertRows, cutUp, rawVector, seeded, tableOf, unitsVector, valuesOf } from '../support/tables.js';

const typesOf = ({ schema }) => Object.fromEntries(schema.fields.map(({ name, type }) => [name, type]));
const INT64_FORMS = ['auto', 'string', 'bigint'];

/** Integers of up to `bits`, of every size, with the edges of what numbers hold. */
function integers(next, bits, signed = true) {
  const edges = [0n, 2n ** 31n, 2n ** 32n, 2n ** 53n, 10n ** 15n].flatMap((edge) => [edge - 1n, edge, edge + 1n]);
  const random = Array.from({ length: 300 }, () => {
    const digits = Array.from({ length: bits }, () => next(2)).join('');
    return BigInt(`0b${digits}`) >> BigInt(next(bits));
  });
  const all = [...edges, ...random].filter((value) => value >= 0n && value < 2n ** BigInt(bits));
  return [...all, ...(signed ? all.map((value) => -value) : []), null];
}

test('integers, decimals and times of every size go out and come back as they were', () => {
  const next = seeded(1);
  const zoned = (unit) => [new arrow.Timestamp(unit, unit % 2 ? 'UTC' : undefined), 63];
  for (const [type, bits] of [
    [new arrow.Int32(), 31],
    [new arrow.Int64(), 63],
    [new arrow.Uint64(), 64],
    [new arrow.DurationNanosecond(), 63],
    [new arrow.DateDay(), 31],
    [new arrow.DateMillisecond(), 63],
    [new arrow.Decimal(2, 9, 32), 29],
    [new arrow.Decimal(3, 18, 64), 59],
    [new arrow.Decimal(0, 38), 126],
    [new arrow.Decimal(-2, 38), 126],
    [new arrow.Decimal(4, 76, 256), 250],
    ...[0, 1, 2, 3].map(zoned),
  ]) {
    const v = unitsVector(type, integers(next, bits, type.isSigned));
    const bytesOf = ({ data: [{ values }] }) => Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    for (const int64 of INT64_FORMS) {
      const back = toTable(toRows({ v }, { int64 }), { types: { v: type } }).getChild('v');
      assert.ok(bytesOf(back).equals(bytesOf(v)), `${type}, ${int64}`);
      assert.is(back.nullCount, 1);
    }
  }
});

test('instants are printed as Date prints them', () => {
  const times = integers(seeded(2), 52).filter((time) => time !== null);
  const table = tableOf({ v: unitsVector(new arrow.TimestampMillisecond('UTC'), times) });
  assert.equal(
    valuesOf(table, 'v'),
    times.map((time) => new Date(Number(time)).toISOString()),
  );
});

test('int64 chooses the form of every 64-bit integer, nested ones too', () => {
  const table = toTable({ id: [1n, 2n ** 60n], list: [[2n], null], small: Int32Array.of(3, 4) });
  const big = '1152921504606846976';
  const expected = { auto: [1, 2, big], string: ['1', '2', big], bigint: [1n, 2n, 2n ** 60n] };
  for (const [int64, [one, two, large]] of Object.entries(expected)) {
    assert.equal(toRows(table, { int64 }), [
      { id: one, list: [two], small: 3 },
      { id: large, list: null, small: 4 },
    ]);
  }
  throwsCode(() => toRows(table, { int64: 'number' }), 'INVALID_ARGUMENT', /int64/);
  assert.equal([table].map(toRows), [toRows(table)]);
});

test('a table of every type comes back through its types', () => {
  const table = everyType(50, seeded(3));
  assertRows(toTable(toRows(table), { types: typesOf(table) }), toRows(table));
  const members = [new arrow.Field('n', new arrow.Int8(), true), new arrow.Field('s', new arrow.Utf8(), true)];
  for (const [type, values] of [
    [new arrow.IntervalYearMonth(), [{ months: -14 }]],
    [new arrow.IntervalDayTime(), [{ days: 1, milliseconds: -2 }]],
    [new arrow.IntervalMonthDayNano(), [{ months: 1, days: -2, nanoseconds: '-1152921504606846977' }]],
    [new arrow.DenseUnion([3, 7], members), ['a', 1]],
    [new arrow.SparseUnion([3, 7], members), [1, 'a']],
    ['uuid', ['6ba7b810-9dad-11d1-80b4-00c04fd430c8']],
  ]) {
    const rows = [...values, null, ...values].map((v) => ({ v }));
    assertRows(toTable(rows, { types: { v: type } }), rows);
    throwsCode(() => toTable({ v: [values[0], true] }, { types: { v: type } }), 'TYPE_MISMATCH', /true in row 1/);
  }
});

test('text of any script keeps its bounds, in batches of any size', () => {
  const next = seeded(3);
  const letters = ['a', 'é', '€', '😀', '\ufeff', '\ufffd'];
  for (let kinds = 1; kinds <= letters.length; kinds++) {
    const word = () => Array.from({ length: next(30) }, () => letters[next(kinds)]).join('');
    const texts = Array.from({ length: 3000 }, () => (next(9) ? word() : null));
    assert.equal(valuesOf(cutUp(toTable({ v: texts }), next, 2000), 'v'), texts);
  }
});

test('bytes that are not UTF-8 spoil only their own value', () => {
  const text = (data, ...offsets) =>
    rawVector({ type: new arrow.Utf8(), valueOffsets: Int32Array.from(offsets), data });
  assert.equal(valuesOf({ v: text(Uint8Array.of(0xc3, 0xa9, 97), 0, 1, 2, 3) }, 'v'), ['\ufffd', '\ufffd', 'a']);
  assert.equal(valuesOf({ v: text(Uint8Array.of(0xe2, 0x82, 97, 0xc3, 0xa9), 0, 2, 3, 5) }, 'v'), ['\ufffd', 'a', 'é']);
  throwsCode(() => toTable({ v: ['\ud83d', '\ude00'] }), 'TYPE_MISMATCH', /row 0/);
});

test('properties may first appear, change their order and end, anywhere in many rows', () => {
  const rows = Array.from({ length: 40_000 }, (_, id) => {
    if (id < 5) return { early: 'x', id };
    return id % 17_000 === 0 ? { late: id, nested: { [`m${id}`]: true }, id } : { id };
  });
  const nested = (id) => ({ m17000: id === 17_000 || null, m34000: id === 34_000 || null });
  assert.equal(
    toRows(rows),
    rows.map(({ id, early = null, late = null }) => ({ early, id, late, nested: late && nested(id) })),
  );
  assert.equal(toRows([Object.assign(Object.create({ inherited: 1 }), { own: 2 })]), [{ own: 2 }]);
});

test('equal values are one entry of a dictionary, however they are written', () => {
  for (const [type, values] of [
    [new arrow.TimestampMillisecond('UTC'), [new Date(5), new Date(5), '1970-01-01T00:00:00.005Z']],
    [new arrow.Decimal(1, 5), ['1.0', 1, 1n]],
    [new arrow.Binary(), [Uint8Array.of(1), Uint8Array.of(1), 'AQ==']],
  ]) {
    const table = toTable({ v: values }, { types: { v: new arrow.Dictionary(type, new arrow.Int8()) } });
    assert.is(table.getChild('v').data[0].dictionary.length, 1, String(type));
  }
});

test('plain text past maxMemory is refused before it is encoded', () => {
  const text = 'x'.repeat(1e6);
  const rows = Array.from({ length: 400 }, (_, k) => ({ k, text }));
  const { encode } = TextEncoder.prototype;
  let encoded = 0;
  TextEncoder.prototype.encode = function (input) {
    encoded += input.length;
    return encode.call(this, input);
  };
  try {
    throwsCode(() => join(rows, [{ k: 1 }], { on: 'k', maxMemory: 2 ** 24 }), 'LIMIT_EXCEEDED', /maxMemory/);
  } finally {
    TextEncoder.prototype.encode = encode;
  }
  assert.ok(encoded > 0 && encoded <= 2 ** 24, `${encoded} bytes were encoded.`);
});

test('objects that each have properties of their own are refused early, with the way out', () => {
  const own = Array.from({ length: 8000 }, (_, i) => ({ [`c${i}`]: 1 }));
  const nested = own.map((m, k) => ({ k, m }));
  throwsCode(() => toTable(own), 'LIMIT_EXCEEDED', /rows have 3072 different properties.*joinRows/);
  throwsCode(() => join(nested, [{ k: 1 }], { on: 'k' }), 'LIMIT_EXCEEDED', /"m" have 2049 different.*joinRows/);
  assert.is(join(nested, [{ k: 1 }], { on: 'k', columns: ['k'] }).numRows, 1);
});

test('an abort is seen within a few of many long plain lists', async () => {
  const controller = new AbortController();
  let read = 0;
  const item = {
    get n() {
      if (++read === 10) controller.abort(new Error('enough'));
      return 1;
    },
  };
  const rows = Array.from({ length: 1000 }, (_, k) => ({ k, list: Array(5000).fill(item) }));
  const error = await joinAsync(rows, [{ k: 1 }], { on: 'k', signal: controller.signal }).catch((thrown) => thrown);
  assert.is(error.message, 'enough');
  assert.ok(read < 100_000, `${read} items were read.`);
});

test('toRows keeps to its limits', async () => {
  const table = toTable({ v: new Int32Array(100_000) });
  throwsCode(() => toRows(table, { maxRows: 99_999 }), 'LIMIT_EXCEEDED', /maxRows/);
  throwsCode(() => toRows(table, { maxMemory: 1e6 }), 'LIMIT_EXCEEDED', /maxMemory/);
  let time = 0;
  await rejectsCode(() => toRows(table, { deadline: new Deadline(10, { now: () => time++ }) }), 'TIMEOUT_EXCEEDED');
});

test.run();
