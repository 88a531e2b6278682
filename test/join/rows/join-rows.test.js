import { deepStrictEqual as equal } from 'node:assert';
import { Deadline, join, joinRows, RowIndex, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../../support/errors.js';

const orders = [
  { order: 1, customer: 7 },
  { order: 2, customer: 9 },
  { order: 3, customer: 7 },
];
const customers = [
  { id: 7, name: 'North' },
  { id: 8, name: 'South' },
];
const keys = { leftOn: 'customer', rightOn: 'id' };
const rowsOf = (length, make) => Array.from({ length }, (_, at) => make(at));
const keyed = (...values) => values.map((k) => ({ k }));
/** A short output is built property by property, and a long one from a template. */
const LENGTHS = [2, 100];

test('a full join has the left rows in order, and then the unmatched right rows', () => {
  const rows = joinRows(orders, customers, { ...keys, how: 'full', indicator: 'from' });
  assert.is(
    JSON.stringify(rows),
    JSON.stringify([
      { order: 1, customer: 7, name: 'North', from: 'both' },
      { order: 2, customer: 9, name: null, from: 'left' },
      { order: 3, customer: 7, name: 'North', from: 'both' },
      { order: null, customer: 8, name: 'South', from: 'right' },
    ]),
  );
});

test('values are passed on as they are, and the inputs are not changed', () => {
  const values = [new Date(0), new Map([[1, 2]]), new URL('https://example.test'), undefined, 1.5, 'x', () => 1, 5n];
  for (const length of LENGTHS) {
    const side = (name) => rowsOf(length, (k) => Object.freeze({ k, [name]: values[k % values.length] }));
    const rows = joinRows(Object.freeze(side('a')), Object.freeze(side('b')), { on: 'k' });
    assert.is(rows.length, length);
    for (const { k, a, b } of rows) assert.ok(a === values[k % values.length] && b === a);
  }
});

test('wide rows keep each value under its own name', () => {
  for (const width of [7, 20, 200]) {
    const side = (letter) =>
      rowsOf(40, (k) => ({ k, ...Object.fromEntries(rowsOf(width, (i) => [letter + i, `${letter} ${i} ${k}`])) }));
    const [left, right] = [side('a'), side('b')];
    const expected = left.map((row, k) => ({ ...row, ...right[k] }));
    assert.is(JSON.stringify(joinRows(left, right, { on: 'k' })), JSON.stringify(expected));
  }
});

test('a row keeps its own properties, and a missing side gives null for those of all its rows', () => {
  const right = [
    { k: 1, a: 1 },
    { b: 2, k: 2 },
  ];
  equal(joinRows([{ k: 1 }, { k: 2, c: 3 }, {}], right, { on: 'k', how: 'left' }), [
    { k: 1, a: 1 },
    { k: 2, c: 3, b: 2 },
    { a: null, b: null },
  ]);
});

test('a template made for even rows does not fill the gaps of uneven ones', () => {
  const left = rowsOf(100, (k) => ({ k, even: k }));
  joinRows(left, keyed(0, ...left.keys()), { on: 'k' });
  equal(joinRows([left[0], { k: 1 }], keyed(0, 1), { on: 'k' }), [{ k: 0, even: 0 }, { k: 1 }]);
});

test('__proto__ is data, as a value, a key, an indicator and a place for matches', () => {
  const text = (length, rest) => `[${rowsOf(length, (k) => `{"k":${k},"__proto__":${rest(k)}}`)}]`;
  for (const length of LENGTHS) {
    const plain = rowsOf(length, (k) => ({ k }));
    const hostile = text(length, () => '{"admin":true}');
    const numbered = text(length, (k) => k);
    for (const [rows, expected] of [
      [joinRows(plain, JSON.parse(hostile), { on: 'k' }), hostile],
      [joinRows(JSON.parse(hostile), plain, { on: 'k' }), hostile],
      [joinRows(JSON.parse(numbered), plain, { leftOn: '__proto__', rightOn: 'k' }), numbered],
      [joinRows(plain, plain, { on: 'k', indicator: '__proto__' }), text(length, () => '"both"')],
      [joinRows(plain, plain, { on: 'k', as: '__proto__' }), text(length, (k) => `[{"k":${k}}]`)],
    ]) {
      assert.is(JSON.stringify(rows), expected);
      assert.ok(rows.every((row) => Object.getPrototypeOf(row) === Object.prototype));
    }
  }
});

test("inherited properties are not copied, but a class's getter can be the key", () => {
  class Account {
    #id = 7;
    plan = 'free';
    get id() {
      return this.#id;
    }
  }
  equal(joinRows([new Account()], customers, { on: 'id' }), [{ plan: 'free', id: 7, name: 'North' }]);
  for (const length of LENGTHS) {
    const heirs = rowsOf(length, (k) => Object.assign(Object.create({ inherited: 1 }), { k }));
    equal(joinRows(heirs, heirs, { on: 'k' }), keyed(...heirs.keys()));
  }
  throwsCode(() => joinRows(orders, orders, { on: 'constructor' }), 'UNKNOWN_COLUMN');
});

test('semi and anti joins give the left rows themselves', () => {
  assert.ok(joinRows(orders, customers, { ...keys, how: 'semi' })[1] === orders[2]);
  assert.ok(joinRows(orders, customers, { ...keys, how: 'anti' })[0] === orders[1]);
});

test('numbers and bigints are equal by their exact value, even in one column', () => {
  const left = keyed(1, 1n, -0, NaN, 2 ** 53, 2n ** 53n + 1n, 10n ** 400n, Infinity, 2n ** 70n);
  const matches = (right) => joinRows(left, right, { on: 'k', as: 'm' }).map(({ m }) => m.length);
  equal(matches(keyed(1n, 0n, NaN, 2n ** 53n, Infinity, 2 ** 70)), [1, 1, 1, 1, 1, 0, 0, 1, 1]);
  equal(matches(keyed(1, 0, NaN, 2n ** 53n + 1n, 10n ** 400n)), [1, 1, 1, 1, 0, 1, 1, 0, 0]);
  equal(matches(keyed(10n ** 400n, NaN, NaN)), [0, 0, 0, 2, 0, 0, 1, 0, 0]);
  equal(matches(keyed(0, 1)), [1, 1, 1, 0, 0, 0, 0, 0, 0]);
});

test('long bytes are compared to their end', () => {
  const bytes = (last) => new Uint8Array(20_000).fill(last, 19_999);
  assert.is(joinRows(keyed(bytes(1), bytes(2)), keyed(Buffer.from(bytes(2))), { on: 'k' }).length, 1);
});

test('keys that join refuses are refused', () => {
  const long = 'x'.repeat(40);
  const many = rowsOf(3000, String);
  for (const [left, right, message] of [
    [[1], ['1'], /"k" \(numbers\) with "k" \(text\).*as a function/],
    [[new Date(1)], [1], /Dates/],
    [[true], [1], /booleans/],
    [[Uint8Array.of(97)], ['a'], /bytes/],
    [[1, null, 'a'], [1], /the left rows, "k" has "a" in row 2, but numbers from row 0/],
    [[1], [{}], /the right rows.*row 0, which cannot be a key/],
    [[[1]], [1], /an array/],
    [[new Date(NaN)], [new Date(0)], /an invalid Date/],
    [['a', '\ud800'], ['a'], /row 1.*surrogate/],
    [['a'], ['\udc00'], /surrogate/],
    [['\ud800'], many, /surrogate/],
    [['a'], [...many, '\udc00'], /surrogate/],
    [[`${long}\ud800`], many, /surrogate/],
    [['\ud800'], [long], /surrogate/],
    [['a'], [`${long}\ud800`], /surrogate/],
  ]) {
    throwsCode(() => join(keyed(...left), keyed(...right), { on: 'k' }), 'TYPE_MISMATCH');
    throwsCode(() => joinRows(keyed(...left), keyed(...right), { on: 'k' }), 'TYPE_MISMATCH', message);
  }
});

test('a key that no row has is unknown, unless the side is empty or the key is a function', () => {
  const misspelt = { leftOn: 'custmer', rightOn: 'id' };
  throwsCode(() => joinRows(orders, customers, misspelt), 'UNKNOWN_COLUMN', /"custmer".*"customer".*as a function/);
  throwsCode(() => new RowIndex(customers, { on: 'di' }), 'UNKNOWN_COLUMN');
  equal(joinRows([], customers, misspelt), []);
  equal(joinRows(orders, customers, { leftOn: (row) => row.custmer, rightOn: 'id' }), []);
  equal(joinRows(keyed(undefined), keyed(1), { on: 'k' }), []);
});

test('a key given as a function is called once a row, and no property is dropped for it', () => {
  let calls = 0;
  const leftOn = (row) => {
    calls++;
    return Number(row.code);
  };
  equal(joinRows([{ code: '7' }], customers, { leftOn, rightOn: 'id', how: 'right' }), [
    { code: '7', id: 7, name: 'North' },
    { code: null, id: 8, name: 'South' },
  ]);
  assert.is(calls, 1);
});

test('as nests an array, or one row where the right is unique, and may replace a property', () => {
  const [north] = customers;
  const nested = joinRows(orders, customers, { ...keys, as: 'all' });
  equal(
    nested.map(({ all }) => all),
    [[north], [], [north]],
  );
  assert.ok(nested[0].all[0] === north && nested[0].all !== nested[2].all);
  equal(joinRows(orders, customers, { ...keys, as: 'customer', validate: 'm:1' }), [
    { order: 1, customer: north },
    { order: 2, customer: null },
    { order: 3, customer: north },
  ]);
  assert.is(joinRows(orders, customers, { ...keys, as: 'all', how: 'inner' }).length, 2);
});

test('select may itself join', () => {
  const select = (order) => joinRows([order], customers, keys)[0].name;
  equal(joinRows(orders, customers, { ...keys, select }), ['North', 'North']);
});

test('validate names the repeated key and its rows', () => {
  const message = /not 1:1: the left rows have "customer" = 7 in both row 0 and row 2/;
  throwsCode(() => joinRows(orders, customers, { ...keys, validate: '1:1' }), 'VALIDATION_FAILED', message);
  const index = new RowIndex(keyed(null, null), { on: 'k' });
  equal(joinRows(keyed(1), index, { on: 'k', validate: 'm:1' }), []);
  throwsCode(() => joinRows(keyed(1), index, { on: 'k', validate: 'm:1', nullsEqual: true }), 'VALIDATION_FAILED');
});

test('a RowIndex serves many joins, whatever becomes of the array that it was made from', () => {
  const rows = customers.map((row) => ({ ...row }));
  const [north] = rows;
  const index = new RowIndex(rows, { on: 'id' });
  rows.length = 0;
  assert.is(index.numRows, 2);
  for (const how of ['right', 'full', 'inner']) {
    equal(joinRows(orders, index, { on: 'customer', how }), joinRows(orders, customers, { ...keys, how }));
  }
  throwsCode(() => joinRows(orders, index, { leftOn: 'customer', rightOn: 'name' }), 'INVALID_ARGUMENT', /built on/);
  Object.assign(north, { name: 'Renamed', id: 9, added: 1 });
  equal(joinRows(orders, index, { on: 'customer' })[0], { order: 1, customer: 7, name: 'Renamed' });
});

test('bad arguments and options that contradict one another are refused', () => {
  const select = () => 1;
  for (const [options, message] of [
    [undefined, /Name the keys/],
    [{ leftOn: 'customer' }, /Name the keys/],
    [{ ...keys, on: 'id' }, /not both/],
    [{ leftOn: ['order', 'customer'], rightOn: 'id' }, /as many/],
    [{ ...keys, columns: [] }, /no option "columns"/],
    [{ ...keys, select, as: 'a' }, /not both/],
    [{ ...keys, select, suffix: '_r' }, /leave out "suffix"/],
    [{ ...keys, as: 'a', coalesce: false }, /leave out "coalesce"/],
    [{ ...keys, as: 'a', how: 'full' }, /"left" or "inner"/],
  ]) {
    throwsCode(() => joinRows(orders, customers, options), 'INVALID_ARGUMENT', message);
  }
  throwsCode(() => joinRows(toTable(orders), customers, keys), 'INVALID_ARGUMENT', /use join/);
  throwsCode(() => joinRows(orders, { id: [1] }, keys), 'INVALID_ARGUMENT', /right side/);
  throwsCode(() => joinRows([orders[0], null], customers, keys), 'INVALID_ARGUMENT', /Row 1 of the left rows/);
  throwsCode(() => new RowIndex(customers), 'INVALID_ARGUMENT', /"on"/);
});

test('an exploding result is refused with its count, before any of it is made', () => {
  const same = rowsOf(100_000, () => ({ k: 1 }));
  const select = () => assert.unreachable();
  for (const options of [{}, { select }, { as: 'all' }, { maxRows: 5 }, { maxMemory: Infinity }]) {
    throwsCode(() => joinRows(same, same, { on: 'k', ...options }), 'LIMIT_EXCEEDED', /10000000000 (rows|matches)/);
  }
  assert.is(joinRows(same, same, { on: 'k', how: 'semi' }).length, 100_000);
});

test('maxRows and maxMemory hold', () => {
  assert.is(joinRows(orders, customers, { ...keys, maxRows: 2 }).length, 2);
  throwsCode(() => joinRows(orders, customers, { ...keys, maxRows: 1 }), 'LIMIT_EXCEEDED', /2 rows/);
  const rows = rowsOf(10_000, (k) => ({ k }));
  throwsCode(() => joinRows(rows, rows, { on: 'k', maxMemory: 500_000 }), 'LIMIT_EXCEEDED', /output of 10000 rows/);
  throwsCode(() => new RowIndex(rows, { on: 'k', maxMemory: 50_000 }), 'LIMIT_EXCEEDED');
  const sparse = rowsOf(8000, (k) => ({ k, [`c${k}`]: 1 }));
  assert.is(joinRows(sparse, rows, { on: 'k', maxMemory: 2 ** 22 }).length, 8000);
  const unmatched = { on: 'k', how: 'left', maxMemory: 2 ** 26 };
  throwsCode(
    () =>
      joinRows(
        rowsOf(8000, () => ({ k: -1 })),
        sparse,
        unmatched,
      ),
    'LIMIT_EXCEEDED',
  );
});

test('a deadline or an abort stops a join part of the way, even where the clock stands still', () => {
  const rows = rowsOf(50_000, (k) => ({ k }));
  throwsCode(() => joinRows([], [], { on: 'k', timeout: 0 }), 'TIMEOUT_EXCEEDED');
  const frozen = new Deadline(0.02, { now: () => 0 });
  throwsCode(() => joinRows(rows, rows, { on: 'k', deadline: frozen }), 'TIMEOUT_EXCEEDED');

  let calls = 0;
  const deadline = new Deadline(10, { now: () => calls });
  throwsCode(() => joinRows(rows, rows, { on: 'k', deadline, select: () => calls++ }), 'TIMEOUT_EXCEEDED');
  assert.ok(calls < 2000);

  const controller = new AbortController();
  const leftOn = () => controller.abort(new Error('stopped'));
  assert.throws(() => joinRows(rows, rows, { leftOn, rightOn: 'k', signal: controller.signal }), /stopped/);
});

test.run();
