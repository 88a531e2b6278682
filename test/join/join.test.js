import * as arrow from 'apache-arrow';
import { join, joinIndices, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';
import { assertRows, seeded, tableOf, unitsVector, valuesOf } from '../support/tables.js';

const people = [
  { id: 1, name: 'a' },
  { id: 2, name: 'b' },
  { id: null, name: 'c' },
];
const orders = [
  { id: 2, total: 20 },
  { id: 3, total: 30 },
  { id: 2, total: 21 },
];
const row = (id, name, total) => ({ id, name, total });
const namesOf = (table) => table.schema.names;

test('the six kinds', () => {
  const kind = (how) => join(people, orders, { on: 'id', how });
  const matched = [row(2, 'b', 20), row(2, 'b', 21)];
  assertRows(kind('inner'), matched);
  assertRows(kind('left'), [row(1, 'a', null), ...matched, row(null, 'c', null)]);
  assertRows(kind('right'), [...matched, row(3, null, 30)]);
  assertRows(kind('full'), [row(1, 'a', null), ...matched, row(null, 'c', null), row(3, null, 30)]);
  assertRows(kind('semi'), [people[1]]);
  assertRows(kind('anti'), [people[0], people[2]]);
});

test('joinIndices gives -1 for no row', () => {
  const expected = { left: Int32Array.of(0, 1, 1, 2, -1), right: Int32Array.of(-1, 0, 2, -1, 1) };
  assert.equal(joinIndices(people, orders, { on: 'id', how: 'full' }), expected);
});

test('2,000 rows to 70,000, with the left built', () => {
  let stats;
  const keyed = (rows) => rowNumbers(rows).map((i) => i % 1000);
  const table = join(
    { k: keyed(2000) },
    { k: keyed(70_000), v: rowNumbers(70_000) },
    { on: 'k', onStats: (found) => (stats = found) },
  );
  assert.is(table.numRows, 140_000);
  assert.is(
    valuesOf(table, 'v').reduce((sum, v) => sum + v),
    4_899_930_000,
  );
  const { ms, peakMemory, ...plan } = stats;
  assert.equal(plan, {
    build: 'left',
    strategy: 'direct',
    partitions: 1,
    threads: 1,
    leftRows: 2000,
    rightRows: 70_000,
    outputRows: 140_000,
  });
  assert.ok(peakMemory > 140_000 * 8);
  assert.equal(Object.keys(ms), ['partition', 'build', 'probe', 'gather']);
});

test('the smaller side is built in every kind, unless build says otherwise', () => {
  for (const how of ['inner', 'left', 'right', 'full', 'semi', 'anti']) {
    const sides = [];
    const options = { on: 'k', how, onStats: ({ build }) => sides.push(build) };
    join({ k: [1] }, { k: [1, 2] }, options);
    join({ k: [1, 2] }, { k: [1] }, options);
    join({ k: [1] }, { k: [1, 2] }, { ...options, build: 'right' });
    assert.equal(sides, ['left', 'right', 'right']);
  }
});

test('names that clash get the suffix, and must then be free', () => {
  const [left, right] = [
    { k: [1], v: [2] },
    { k: [1], v: [3] },
  ];
  assert.equal(namesOf(join(left, right, { on: 'k' })), ['k', 'v', 'v_right']);
  assert.equal(namesOf(join(left, right, { on: 'k', coalesce: false, suffix: '2' })), ['k', 'v', 'k2', 'v2']);
  throwsCode(() => join({ ...left, v_right: [4] }, right, { on: 'k' }), 'INVALID_ARGUMENT', /"v_right"/);
  throwsCode(() => join(left, { ...right, v_right: [4] }, { on: 'k' }), 'INVALID_ARGUMENT', /"v_right"/);
});

test('columns picks and orders by output name', () => {
  assertRows(join({ k: [1], v: [2] }, { k: [1], v: [3] }, { on: 'k', columns: ['v_right', 'k'] }), [
    { v_right: 3, k: 1 },
  ]);
  assert.is(join(people, orders, { on: 'id', columns: [] }).numRows, 2);
  throwsCode(() => join(people, orders, { on: 'id', columns: ['x'] }), 'UNKNOWN_COLUMN', /"x".*"id", "name", "total"/);
  throwsCode(() => join(people, orders, { on: 'id', columns: ['id', 'id'] }), 'INVALID_ARGUMENT', /twice/);
});

test('a coalesced key takes the narrowest type that holds both sides', () => {
  const words = (indices) => new arrow.Dictionary(new arrow.Utf8(), indices);
  const cases = [
    [new arrow.Int8(), -1, new arrow.Uint8(), 255, 'Int16'],
    [new arrow.Int32(), 7, new arrow.Float32(), 0.5, 'Float64'],
    [new arrow.Int8(), 7, new arrow.Float16(), 0.5, 'Float16'],
    [new arrow.Int64(), -1n, new arrow.Uint64(), 2n ** 64n - 1n, 'Decimal[20e0]', ['-1', '18446744073709551615']],
    [new arrow.Decimal(1, 2), '1.5', new arrow.Decimal(0, 4), '2500', 'Decimal[5e+1]', ['1.5', '2500.0']],
    [new arrow.DateDay(), 1n, new arrow.DateMillisecond(), 0n, 'Date64<MILLISECOND>', ['1970-01-02', '1970-01-01']],
    [new arrow.Utf8(), 'a', new arrow.LargeUtf8(), 'b', 'LargeUtf8'],
    [words(new arrow.Int8()), 'a', new arrow.Utf8(), 'b', 'Utf8'],
    [words(new arrow.Int8()), 'a', words(new arrow.Int16()), 'b', 'Dictionary<Int16, Utf8>'],
    [new arrow.Null(), null, new arrow.Bool(), true, 'Bool'],
  ];
  for (const [leftType, a, rightType, b, type, values = [a, b]] of cases) {
    const sides = [toTable({ k: [a] }, { types: { k: leftType } }), toTable({ k: [b] }, { types: { k: rightType } })];
    const table = join(...sides, { on: 'k', how: 'full' });
    assert.is(String(table.schema.fields[0].type), type);
    assertRows(
      table,
      values.map((k) => ({ k })),
    );
    assert.is(String(join(...sides, { on: 'k', how: 'left' }).schema.fields[0].type), String(leftType));
  }
  const sides = [{ k: [1n] }, { k: [0.5] }];
  throwsCode(() => join(...sides, { on: 'k', how: 'full' }), 'TYPE_MISMATCH', /Int64.*Float64.*coalesce: false/);
  assert.is(join(...sides, { on: 'k', how: 'full', coalesce: false }).numRows, 2);
});

test('validate checks the whole side, whichever is built, and names the key', () => {
  const [repeats, single] = [{ k: ['x', null, 'y', null, 'x'] }, { k: ['y'] }];
  for (const build of ['left', 'right']) {
    throwsCode(
      () => join(repeats, single, { on: 'k', build, validate: '1:m' }),
      'VALIDATION_FAILED',
      /left.*"k" = "x".*row 0.*row 4/,
    );
    throwsCode(() => join(single, repeats, { on: 'k', build, validate: '1:1' }), 'VALIDATION_FAILED', /right.*"x"/);
    assert.is(join(repeats, single, { on: 'k', build, validate: 'm:1' }).numRows, 1);
    const nulls = { k: [null, 'y', null] };
    assert.is(join(nulls, nulls, { on: 'k', build, validate: '1:1' }).numRows, 1);
    throwsCode(
      () => join(nulls, single, { on: 'k', build, validate: '1:1', nullsEqual: true }),
      'VALIDATION_FAILED',
      /null/,
    );
  }
});

test('validate shows a repeated key as toRows does, whatever its type', () => {
  const dictionary = (type) => new arrow.Dictionary(type, new arrow.Int8());
  const keys = [
    ['int64', '9007199254740993'],
    ['bool', false],
    ['date', '1969-12-31'],
    ['decimal(30,2)', '-12345678901234567890.05'],
    [new arrow.Float16(), 1.5],
    [new arrow.TimestampNanosecond('UTC'), '2024-02-29T01:02:03.123456789Z'],
    [new arrow.TimestampSecond(), '+300000-01-01T00:00:00.000'],
    [new arrow.DurationMicrosecond(), -5],
    [new arrow.Binary(), 'AP8='],
    [new arrow.Utf8View(), 'longer than one view'],
    [dictionary(new arrow.Utf8()), 'é'],
    [dictionary(new arrow.Decimal(1, 5)), '2.5'],
  ];
  for (const [type, value] of keys) {
    for (const k of [value, null]) {
      const table = toTable({ k: [k === null ? value : null, k, k] }, { types: { k: type } });
      const message = `"k" = ${JSON.stringify(k)} in both row 1 and row 2`;
      assert.throws(
        () => join(table, table, { on: 'k', validate: '1:m', nullsEqual: true }),
        (error) => error.message.includes(message),
        `${type}: ${message}`,
      );
    }
  }
});

test('an empty array of rows joins as a table of just its keys', () => {
  assertRows(join(people, [], { on: 'id', how: 'left' }), people);
  assertRows(
    join([], orders, { leftOn: 'x', rightOn: 'id', how: 'right' }),
    orders.map(({ id, total }) => ({ x: id, total })),
  );
  assert.equal(namesOf(join([], [], { on: 'id' })), ['id']);
});

test('fields keep their metadata, and become nullable where rows are padded', () => {
  const fields = ['k', 'v'].map((name) => new arrow.Field(name, new arrow.Int32(), false, new Map([['unit', name]])));
  const { data } = arrow.makeTable({ k: Int32Array.of(1), v: Int32Array.of(2) }).batches[0];
  const batch = new arrow.RecordBatch(new arrow.Schema(fields), data);
  const described = join(batch, batch, { on: 'k', how: 'left' }).schema.fields.map((field) => [
    field.metadata.get('unit'),
    field.nullable,
  ]);
  assert.equal(described, [
    ['k', false],
    ['v', false],
    ['v', true],
  ]);
});

test('inputs are unchanged, and a result outlives later joins', () => {
  const left = toTable({ k: [2, 1, null], s: ['b', 'a', null] });
  const before = arrow.tableToIPC(left);
  const table = join(left, { k: [1, 2], v: ['x', 'y'] }, { on: 'k', nullsEqual: true });
  const rows = toRows(table);
  join({ k: rowNumbers(2_000_000) }, { k: rowNumbers(2_000_000) }, { on: 'k' });
  assert.equal(toRows(table), rows);
  assert.equal(arrow.tableToIPC(left), before);
});

test('a join can be made from inside another', () => {
  let inner;
  const outer = join(people, orders, { on: 'id', onStats: () => (inner = join(orders, people, { on: 'id' })) });
  assert.equal(
    [valuesOf(outer, 'total'), valuesOf(inner, 'name')],
    [
      [20, 21],
      ['b', 'b'],
    ],
  );
});

test('bad arguments name the cause', () => {
  const cases = [
    [undefined, 'INVALID_ARGUMENT', /"on"/],
    [{ on: 'id', kind: 'left' }, 'INVALID_ARGUMENT', /no option "kind".*"how"/],
    [{ on: 'id', how: 'outer' }, 'INVALID_ARGUMENT', /"how".*"full".*"outer"/],
    [{ on: [] }, 'INVALID_ARGUMENT', /non-empty/],
    [{ on: 'id', timeout: Number.NaN }, 'INVALID_ARGUMENT', /timeout/],
    [{ on: 'id', leftOn: 'id' }, 'INVALID_ARGUMENT', /not both/],
    [{ leftOn: 'id' }, 'INVALID_ARGUMENT', /rightOn/],
    [{ leftOn: ['id', 'name'], rightOn: 'id' }, 'INVALID_ARGUMENT', /as many/],
    [{ on: 'name' }, 'UNKNOWN_COLUMN', /"name" in the right table.*"id", "total"/],
    [
      { leftOn: 'name', rightOn: 'id' },
      'TYPE_MISMATCH',
      /"name" \(Utf8\) with "id" \(Float64\).*both are text or both are numbers/,
    ],
  ];
  for (const [options, code, pattern] of cases) throwsCode(() => join(people, orders, options), code, pattern);
  const keyed = (type) => tableOf({ k: unitsVector(type, [1n]) });
  throwsCode(
    () => join(keyed(new arrow.TimestampSecond('UTC')), keyed(new arrow.TimestampSecond()), { on: 'k' }),
    'TYPE_MISMATCH',
    /zone/,
  );
  throwsCode(
    () => join({ k: Float64Array.of(1) }, keyed(new arrow.Decimal(0, 5)), { on: 'k' }),
    'TYPE_MISMATCH',
    /floats.*decimals/,
  );
  throwsCode(() => join({ k: [[1]] }, { k: [[1]] }, { on: 'k' }), 'TYPE_MISMATCH', /cannot be a key/);
});

test('right columns of every fixed width follow their rows into groups', () => {
  const rows = Array.from(rowNumbers(40_000));
  const right = tableOf({
    k: arrow.makeVector(Int32Array.from(rows, (row) => (row * 7) % 5)),
    byte: arrow.makeVector(Int8Array.from(rows)),
    short: arrow.makeVector(Uint16Array.from(rows)),
    double: arrow.makeVector(Float64Array.from(rows)),
    decimal: unitsVector(new arrow.Decimal(0, 20, 128), rows.map(BigInt)),
    word: [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), rows.map((row) => `w${row % 11}`)],
  });
  const all = toRows(right);
  const none = { k: 9, byte: null, short: null, double: null, decimal: null, word: null };
  const expected = [...all.filter(({ k }) => k === 3), none, ...all.filter(({ k }) => k === 0)];
  for (const build of ['left', 'right']) {
    assert.equal(toRows(join({ k: Int32Array.of(3, 9, 0) }, right, { on: 'k', how: 'left', build })), expected);
  }
});

test('between large sides of like size, the right is built only if its keys are unique', () => {
  const ids = (rows, keys) => ({ k: Int32Array.from({ length: rows }, (_, row) => Math.floor((row * keys) / rows)) });
  const sides = [200_000, 100_000].map((keys) => {
    let side;
    join(ids(100_000, 100_000), ids(200_000, keys), { on: 'k', onStats: ({ build }) => (side = build) });
    return side;
  });
  assert.equal(sides, ['right', 'left']);
});

test('keys that are somewhat sparse are ranked, and give what a hash table gives', () => {
  const next = seeded(9);
  for (const type of ['int32', 'int64']) {
    const keys = (rows, span) => Array.from({ length: rows }, () => (next(20) ? next(span) * 97 - span * 40 : null));
    const side = (name, rows, span) =>
      toTable({ k: keys(rows, span), [name]: rowNumbers(rows) }, { types: { k: type } });
    const [left, right] = [side('l', 3000, 1000), side('r', 2000, 2000).slice(0, 1500)];
    const inRange = toTable(
      { k: toRows(right).map(({ k }) => k && k + next(2)), l: rowNumbers(1500) },
      { types: { k: type } },
    );
    for (const probe of [left, inRange]) {
      let strategy;
      const options = { on: 'k', how: 'full', build: 'right' };
      const ranked = join(probe, right, { ...options, onStats: (stats) => (strategy = stats.strategy) });
      assert.is(strategy, 'direct');
      assert.equal(toRows(ranked), toRows(join(probe, right, { ...options, strategy: 'hash' })));
    }
  }
});

test.run();
