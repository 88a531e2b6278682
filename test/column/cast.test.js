import * as arrow from 'apache-arrow';
import { cast, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { assertRows, cutUp, seeded, unitsVector, valuesOf } from '../support/tables.js';

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
/** A column cast to each type in turn, with null for what is lost. */
const casted = (v, ...types) =>
  valuesOf(
    types.reduce((table, type) => cast(table, { v: type }, { invalid: 'null' }), { v }),
    'v',
  );
const typed = (values, type) => toTable({ v: values }, { types: { v: type } }).getChild('v');
const randomBits = (next, bits) =>
  BigInt.asUintN(
    bits,
    many(8, () => BigInt(next(2 ** 32))).reduce((a, b) => (a << 32n) | b),
  );

test('text is parsed exactly, or not at all', () => {
  const cases = [
    ['int32', { ' 42 ': 42, '+007': 7, '-0': 0, '1.00': 1, '12e2': 1200, '-2147483648': -(2 ** 31) }],
    ['int32', ['', ' ', '-', '.', '1.5', '2147483648', '1 2', '1e', '1e+', '0x10', '1,000', '1.0.0', '1e-1', 'NaN']],
    ['uint64', { '18446744073709551615': '18446744073709551615', '1.000000000000000000000000': 1, '0e999': 0 }],
    ['uint64', ['18446744073709551616', '-1', '1e999999999999', '1.000000000000000000000001']],
    ['int64', { '-9223372036854775808': '-9223372036854775808' }],
    ['int64', ['9223372036854775808', '-9223372036854775809', '-19223372036854775809']],
    ['decimal(4,2)', { 19.99: '19.99', '.5': '0.50', '-5.': '-5.00', '1e-2': '0.01' }],
    ['decimal(4,2)', ['100', '0.001', '19.991']],
    ['float64', { '1e308': 1e308, '5e-324': 5e-324, '-inf': -Infinity, Infinity, nan: Number.NaN, '-0': -0 }],
    ['float64', ['1e309', '1e-400', '9007199254740993', 'infinite', '']],
    ['float32', { 0.1: Math.fround(0.1), '7.038531e-26': 7.038530691851209e-26 }],
    ['bool', { TRUE: true, false: false, 1: true, 0: false }],
    ['bool', ['yes', '2', 'truest']],
    ['date', { '2024-02-29': '2024-02-29', '2024-03-01T01:00+01': '2024-03-01', '-000001-12-31': '-000001-12-31' }],
    ['date', ['2023-02-29', '1900-02-29', '2024-13-01', '2024-00-10', '2024-1-1', '2024-03-01T12:00', '01/02/2024']],
    [
      'timestamp',
      { '2024-03-01': '2024-03-01T00:00:00.000Z', '2024-03-01 12:30:01.5000-05:30': '2024-03-01T18:00:01.500Z' },
    ],
    ['timestamp', ['2024-03-01T24:00', '2024-03-01T12:00:00.0001', '2024-03-01T12', '+999999999999-01-01']],
    [new arrow.TimestampNanosecond(), ['2262-04-12']],
    ['uuid', ['6ba7b810-9dad-11d1-80b4-00c04fd430c', '6ba7b810-9dad-11d1-80b4-00c04fd430cg', 'sixteen letters!']],
  ];
  for (const [type, values] of cases) {
    const pairs = Array.isArray(values) ? values.map((text) => [text, null]) : Object.entries(values);
    const results = casted(
      pairs.map(([text]) => text),
      type,
    );
    for (const [i, [text, value]] of pairs.entries())
      assert.ok(Object.is(results[i], value), `${type} "${text}" gave ${results[i]}`);
  }
});

test('doubles print and parse as JavaScript does', () => {
  const next = seeded(1);
  const random = new Float64Array(Uint32Array.from(many(60_000, () => next(2 ** 32))).buffer);
  const doubles = [...random, ...many(2098, (i) => 2 ** (i - 1074)), ...many(9000, (i) => next(1e9) / 10 ** (i % 30))];
  doubles.push(...many(630, (i) => Number(`1e${i - 322}`)), 0, Number.MAX_VALUE, 123456789012345680000);
  assert.equal(casted(doubles, 'text'), doubles.map(String));
  assert.equal(casted(doubles.map(String), 'float64'), doubles);
  const digits = (count) => many(count, () => next(10)).join('');
  const texts = many(20_000, () => `${1 + next(9)}.${digits(next(30))}e${next(600) - 300}`);
  // These lie exactly halfway between two doubles, or as near as their digits allow.
  for (let i = 0; i < 2000; i++) {
    const odd = (1n << 53n) | randomBits(next, 53) | 1n;
    const places = i % 12;
    texts.push(`${odd * 5n ** BigInt(places) + BigInt((i % 5) - 2)}e-${places}`, `${odd << BigInt(places)}.0`);
  }
  assert.equal(casted(texts, 'float64'), texts.map(Number));
});

test('narrow floats print in the fewest digits that parse back', () => {
  const next = seeded(2);
  const singles = new Float32Array(Uint32Array.from(many(20_000, () => next(2 ** 32))).buffer);
  assert.equal(casted(singles, 'text', 'float32'), [...singles]);
  casted(singles, 'text').forEach((text, i) => {
    const digits = text.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '').length;
    if (digits > 1) assert.is.not(Math.fround(singles[i].toPrecision(digits - 1)), singles[i]);
  });
  const halves = unitsVector(new arrow.Float16(), many(2 ** 16, BigInt));
  assert.equal(casted(halves, 'text', 'float16'), valuesOf({ v: halves }, 'v'));
});

test('every type of whole units prints as toRows does, and parses back', () => {
  const next = seeded(3);
  const types = [
    ...[new arrow.Int8(), new arrow.Uint16(), new arrow.Int32(), new arrow.Int64(), new arrow.Uint64()],
    ...[
      new arrow.DateDay(),
      new arrow.DateMillisecond(),
      new arrow.TimestampSecond(),
      new arrow.TimestampMicrosecond('UTC'),
    ],
    ...[new arrow.TimestampNanosecond('Asia/Tokyo'), new arrow.TimeMillisecond(), new arrow.DurationNanosecond()],
    ...[
      new arrow.Decimal(2, 10, 32),
      new arrow.Decimal(-2, 19, 64),
      new arrow.Decimal(30, 39, 128),
      new arrow.Decimal(5, 77, 256),
    ],
  ];
  for (const type of types) {
    const bits = arrow.makeData({ type }).stride * type.ArrayType.BYTES_PER_ELEMENT * 8;
    const edges = [0n, -1n, null, 1n << BigInt(bits - 1), (1n << BigInt(bits - 1)) - 1n];
    const v = unitsVector(type, [
      ...edges,
      ...many(500, () => randomBits(next, 1 + next(bits)) * BigInt(1 - 2 * next(2))),
    ]);
    const plain = valuesOf({ v }, 'v');
    assert.equal(
      casted(v, 'text'),
      plain.map((value) => (value === null ? null : String(value))),
      String(type),
    );
    assert.equal(casted(v, 'text', type), plain, String(type));
  }
});

test('numbers convert where they keep their value', () => {
  assert.equal(casted([19.99, 0.1 + 0.2, -0, 1e8, Number.NaN], 'decimal(10,2)'), ['19.99', null, '0.00', null, null]);
  assert.equal(casted(Float32Array.of(19.99), 'decimal(10,2)'), ['19.99']);
  assert.equal(casted(['19.99', '-0.07'], 'decimal(38,2)', 'float64'), [19.99, -0.07]);
  assert.equal(casted(['0.12345678901234567891', '0.5'], 'decimal(38,20)', 'float64'), [null, 0.5]);
  assert.equal(casted([99n, 100n], 'decimal(4,2)'), ['99.00', null]);
  assert.equal(casted([99n, -3n], 'decimal(4,2)', 'decimal(40,20)', 'decimal(3,1)', 'int8'), [99, -3]);
  assert.equal(casted(['1.50', '2.00', '-1'], 'decimal(4,2)', 'uint8'), [null, 2, null]);
  assert.equal(casted([1, 1.5, 2 ** 31], 'int32'), [1, null, null]);
  assert.equal(casted([2n ** 53n + 1n, 3n], 'float64'), [null, 3]);
  assert.equal(casted([true, false, null], 'int32'), [1, 0, null]);
  assert.equal(casted([0, 1, 2, 256], 'bool', 'text'), ['false', 'true', null, null]);
  assert.equal(casted([1500], new arrow.DurationMillisecond(), new arrow.DurationMicrosecond(), 'float64'), [1.5e6]);
});

test('dates and instants convert in UTC', () => {
  const instants = [new Date('1969-12-31'), new Date('2024-03-01T12:00Z')];
  assert.equal(casted(instants, 'date'), ['1969-12-31', null]);
  assert.equal(casted(instants, new arrow.DateMillisecond()), ['1969-12-31', null]);
  assert.equal(casted(instants, 'date', new arrow.TimestampNanosecond()), ['1969-12-31T00:00:00.000000000', null]);
  assert.equal(casted(instants, new arrow.TimestampSecond()), ['1969-12-31T00:00:00.000', '2024-03-01T12:00:00.000']);
});

test('UUIDs are parsed and printed, and other bytes are kept as they are', () => {
  const id = '6ba7b810-9dad-11d1-80b4-00c04fd430c8';
  const table = cast({ v: [id.toUpperCase(), null] }, { v: 'uuid' });
  assert.is(table.schema.fields[0].metadata.get('ARROW:extension:name'), 'arrow.uuid');
  const text = cast(table, { v: 'text' });
  assert.equal([valuesOf(text, 'v'), text.schema.fields[0].metadata.size], [[id, null], 0]);
  const bytes = [[0xc3, 0xa9], [0xc3], [0xed, 0xa0, 0x80], [0xe0, 0x80, 0x80], [0xf0, 0x9f, 0x98, 0x80]];
  assert.equal(
    casted(
      bytes.map((each) => Uint8Array.from(each)),
      'text',
    ),
    ['é', null, null, null, '😀'],
  );
  assert.equal(casted(['ab', 'abc'], new arrow.FixedSizeBinary(2), new arrow.Utf8View()), ['ab', null]);
});

test('a dictionary is read by its entries, and made with distinct ones', () => {
  const words = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  const v = typed(['1', '1', null, '2', 'x'], words);
  assert.equal(casted(v, 'int32'), [1, 1, null, 2, null]);
  assert.equal(valuesOf(cast({ v: v.slice(0, 4) }, { v: 'int32' }), 'v'), [1, 1, null, 2]);
  throwsCode(() => cast({ v }, { v: 'int32' }), 'TYPE_MISMATCH', /"x" in row 4/);
  const numbers = many(40_000, (i) => (i % 7 === 3 ? null : Math.floor(i / 200)));
  const table = cast({ v: numbers }, { v: words });
  assert.equal(
    valuesOf(table, 'v'),
    numbers.map((number) => number?.toString() ?? null),
  );
  assert.equal([...table.getChild('v').data[0].dictionary], many(200, String));
  assertRows(cast({ v: typed([null], 'text') }, { v: words }), [{ v: null }]);
});

test('a value that would be lost names its column and row, however the table is cut up', () => {
  const v = many(70_000, (i) => (i === 69_000 ? 'n/a' : String(i)));
  const table = cutUp(toTable({ v }), seeded(4), 9000);
  throwsCode(() => cast(table, { v: 'int32' }), 'TYPE_MISMATCH', /"v" has "n\/a" in row 69000.*invalid: 'null'/);
  assert.equal(
    valuesOf(cast(table, { v: 'int32' }, { invalid: 'null' }), 'v'),
    v.map((text, i) => (text === 'n/a' ? null : i)),
  );
});

test('other columns pass through, nulls take any type, and bad arguments are refused', () => {
  assertRows(cast([{ a: '1', b: [1], c: null }], { a: 'int32', c: 'date' }), [{ a: 1, b: [1], c: null }]);
  assert.equal(String(cast([], { a: 'int64' }).schema.fields), 'a: Int64');
  assert.equal(toRows(cast(toTable({ a: ['1'] }).slice(0, 0), { a: 'int64' })), []);
  throwsCode(() => cast({ a: [1] }, { b: 'text' }), 'UNKNOWN_COLUMN', /"b"/);
  throwsCode(() => cast({ a: [1] }, { a: 'date' }), 'TYPE_MISMATCH', /Float64.*Date32/);
  throwsCode(() => cast({ a: [[1]] }, { a: 'text' }), 'TYPE_MISMATCH', /List/);
  for (const a of ['string', 'decimal(2,3)', 'decimal(77,0)', 'constructor']) {
    throwsCode(() => cast({ a: [1] }, { a }), 'INVALID_ARGUMENT', /"a".*int8 to int64/);
  }
  throwsCode(() => cast({ a: [1] }, { a: 'text' }, { timeout: 0 }), 'TIMEOUT_EXCEEDED');
});

test.run();
