import * as arrow from 'apache-arrow';
import { JoinIndex, join, joinAsOf, joinRange, MemoryTable, toRows, toTable } from 'arrow-join';
import { col, count, countDistinct, from, lit, max, mean, min, sum } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../support/errors.js';
import { assertRows, tableOf, unitsVector } from '../support/tables.js';

const decimals = (precision, scale, units) =>
  tableOf({ x: unitsVector(new arrow.Decimal(scale, precision, 128), units) });
const typesOf = (table) => table.schema.fields.map(({ type }) => String(type));
const valuesOf = async (query) => (await query.rows()).map((row) => Object.values(row)[0]);
const computed = (table, expr) => valuesOf(from(table).select({ y: expr }));

const orders = [
  { id: 1, customer: 'a', amount: 10 },
  { id: 2, customer: 'b', amount: 20 },
  { id: 3, customer: 'a', amount: 5 },
  { id: 4, customer: 'z', amount: null },
];
const customers = [
  { customer: 'a', city: 'Oslo', amount: 1 },
  { customer: 'b', city: 'Lima', amount: 2 },
  { customer: 'c', city: 'Pune', amount: 3 },
];

test('a decimal sum is exact, and one that does not fit names its column', async () => {
  const total = (table) => from(table).groupBy([], { total: sum('x') });
  const small = await total(decimals(4, 2, [9999n, 9999n])).collect();
  assertRows(small, [{ total: '199.98' }]);
  assert.equal(typesOf(small), ['Decimal[38e+2]']);
  const large = 9n * 10n ** 37n;
  await rejectsCode(total(decimals(38, 0, [large, large])).collect(), 'LIMIT_EXCEEDED', /"total"/);
  assert.equal(await valuesOf(total(decimals(38, 0, [large, large, -large]))), [String(large)]);
});

test('only the final value of an integer sum has to fit', async () => {
  const most = 2n ** 63n - 1n;
  const total = (...values) => from({ x: BigInt64Array.from(values) }).groupBy([], { total: sum('x') });
  assert.equal(await valuesOf(total(most, most, -most)), [String(most)]);
  await rejectsCode(total(most, 1n).collect(), 'LIMIT_EXCEEDED', /"total"/);
});

test('arithmetic is exact, and a literal beside a decimal is one', async () => {
  const table = decimals(15, 2, [10n, 20n, null]);
  assert.equal(await computed(table, col('x').add(0.1)), ['0.20', '0.30', null]);
  assert.equal(await computed(table, col('x').mul(lit(1).sub(col('x')))), ['0.0900', '0.1600', null]);
  assert.equal(await computed(table, col('x').div(4)), [0.025, 0.05, null]);
  const wide = { x: BigInt64Array.of(2n ** 53n + 1n) };
  assert.equal(await computed(wide, col('x').add(2)), ['9007199254740995']);
  await rejectsCode(computed(wide, col('x').mul(col('x'))), 'LIMIT_EXCEEDED', /"y"/);
  assert.equal(await computed(decimals(9, 2, [125n, -125n, 124n]), col('x').round(1)), ['1.3', '-1.3', '1.2']);
});

test('nulls form one group for each place, and NaN is the largest number', async () => {
  const pairs = { a: [1, null, null, null], b: [null, 1, null, null] };
  assert.equal(await from(pairs).groupBy(['a', 'b'], { n: count() }).orderBy('a', 'b').rows(), [
    { a: 1, b: null, n: 1 },
    { a: null, b: 1, n: 1 },
    { a: null, b: null, n: 2 },
  ]);
  const extremes = from({ x: Float64Array.of(NaN, 3) }).groupBy([], { least: min('x'), most: max('x') });
  assert.equal(await extremes.rows(), [{ least: 3, most: NaN }]);
  const top = from({ x: [2, null, NaN, Infinity, -1] }).orderBy({ column: 'x', descending: true });
  assert.equal(await valuesOf(top.limit(3)), [NaN, Infinity, 2]);
  assert.equal(
    await valuesOf(from({ x: Float64Array.of(0, -0, NaN, -NaN) }).groupBy([], { n: countDistinct('x') })),
    [2],
  );
});

test('an aggregate of no rows gives one row without keys, and none with them', async () => {
  const all = { n: count(), total: sum('amount'), average: mean('amount'), least: min('amount') };
  for (const none of [from([]), from(orders).where({ id: 99 }), from((async function* () {})())]) {
    assert.equal(await none.groupBy([], all).rows(), [{ n: 0, total: null, average: null, least: null }]);
  }
  const empty = await from(orders).limit(0).groupBy('customer', { n: count() }).collect();
  assert.equal([empty.numRows, typesOf(empty)], [0, ['Utf8', 'Int64']]);
  assert.equal(
    await from({ x: [null, null] })
      .groupBy('x', { n: count(), some: count('x') })
      .rows(),
    [{ x: null, n: 2, some: 0 }],
  );
});

test('min and max keep the type of every kind of key', async () => {
  const table = tableOf({
    flag: [new arrow.Bool(), [true, null, false]],
    bytes: [new arrow.FixedSizeBinary(2), [Uint8Array.of(9, 1), null, Uint8Array.of(2, 7)]],
    small: [new arrow.Float32(), [1.5, null, -2]],
    large: [new arrow.Uint64(), [2n ** 64n - 1n, null, 3n]],
    at: [new arrow.TimestampMillisecond('UTC'), [5000, null, -1000]],
    text: [new arrow.LargeUtf8(), ['é', null, 'z']],
  });
  const names = table.schema.fields.map(({ name }) => name);
  for (const [aggregate, row] of [
    [max, 0],
    [min, 2],
  ]) {
    const result = await from(table)
      .groupBy([], Object.fromEntries(names.map((name) => [name, aggregate(name)])))
      .collect();
    assert.equal(typesOf(result), typesOf(table));
    assert.equal(toRows(result), [toRows(table)[row]]);
  }
});

test("a query's join gives what join gives, with each option", async () => {
  const variations = [
    {},
    { suffix: '_2' },
    { prefix: 'c_' },
    { clash: 'right' },
    { coalesce: false },
    { columns: ['city', 'id'] },
    { indicator: 'side' },
    { validate: 'm:1' },
  ];
  for (const how of ['inner', 'left', 'right', 'full']) {
    for (const variation of variations) {
      const options = { on: 'customer', how, ...variation };
      const [ours, theirs] = [await from(orders).join(customers, options).collect(), join(orders, customers, options)];
      assert.equal(toRows(ours), toRows(theirs), JSON.stringify(options));
      assert.equal(typesOf(ours), typesOf(theirs), JSON.stringify(options));
    }
  }
  const repeated = from(orders).join(customers, { on: 'customer', validate: '1:1' }).where({ id: 2 });
  await rejectsCode(repeated.collect(), 'VALIDATION_FAILED', /left/);
});

test('a JoinIndex and a memory table are sources too', async () => {
  const [index, other] = [new JoinIndex(customers, { on: 'customer' }), new JoinIndex(orders, { on: 'id' })];
  const query = from(orders)
    .join(index, { on: 'customer' })
    .join(other, { on: 'id', how: 'semi' })
    .where({ city: 'Oslo' })
    .select(['id']);
  assert.equal(await valuesOf(query), [1, 3]);
  const table = new MemoryTable({ schema: toTable(orders).schema });
  table.append(orders);
  assert.equal(await valuesOf(from(table).groupBy([], { total: sum('id') })), [10]);
});

test('as-of, range and cross joins are steps, and their left side may be a stream', async () => {
  const trades = [1, 5, 9, 12].map((at) => ({ at, symbol: at % 2 }));
  const quotes = [0, 3, 4, 8].map((at) => ({ at, symbol: at % 2, price: at * 10, end: at + 3 }));
  async function* stream() {
    for (const trade of trades) yield [trade];
  }
  const asOf = { on: 'at', by: 'symbol', how: 'left' };
  const range = { left: 'at', right: ['at', 'end'] };
  for (const open of [() => trades, stream]) {
    assert.equal(await from(open()).joinAsOf(quotes, asOf).rows(), toRows(joinAsOf(trades, quotes, asOf)));
    assert.equal(await from(open()).joinRange(quotes, range).rows(), toRows(joinRange(trades, quotes, range)));
    assert.equal(await valuesOf(from(open()).crossJoin(quotes).groupBy([], { n: count() })), [16]);
  }
  // The filter must not reach the quotes, or trade 5 would match an earlier one.
  const filtered = from(trades)
    .joinAsOf(quotes, { on: 'at' })
    .where({ price: { ne: 40 } });
  assert.equal(await valuesOf(filtered), [1, 9, 12]);
});

test('a row that the query drops raises no error', async () => {
  const rows = [
    { id: 1, text: '7' },
    { id: 2, text: 'seven' },
  ];
  const number = col('text').cast('int32');
  assert.equal(
    await valuesOf(
      from(rows)
        .join([{ id: 1 }], { on: 'id' })
        .where(number.gt(3)),
    ),
    [1],
  );
  const derived = from(rows)
    .join([{ id: 1 }], { on: 'id' })
    .derive({ number })
    .join([{ id: 1 }], { on: 'id' });
  assert.equal(await valuesOf(derived.groupBy([], { total: sum('number') })), [7]);
  await rejectsCode(from(rows).derive({ number }).collect(), 'TYPE_MISMATCH', /seven/);
});

test('a wrong name or type fails before a second batch is read', async () => {
  let read = 0;
  async function* stream() {
    for (read = 1; ; read++) yield orders;
  }
  const wrong = [
    [(query) => query.select(['amuont']), 'UNKNOWN_COLUMN', /"amuont".*"amount"/],
    [(query) => query.groupBy('id', { total: sum('customer') }), 'TYPE_MISMATCH', /sum needs numbers/],
    [(query) => query.where(col('id').add(1)), 'TYPE_MISMATCH', /true or false/],
    [(query) => query.where(col('id').eq(col('customer'))), 'TYPE_MISMATCH', /Cannot compare/],
    [(query) => query.join(toTable(customers), { leftOn: 'id', rightOn: 'city' }), 'TYPE_MISMATCH', /"id".*"city"/],
  ];
  for (const [add, code, pattern] of wrong) {
    await rejectsCode(add(from(toTable(orders))).collect(), code, pattern);
    await rejectsCode(add(from(stream())).collect(), code, pattern);
    assert.is(read, 1);
  }
});

test('a wrong argument is refused where it is given', () => {
  const query = from(orders);
  const refusals = [
    [() => from(Promise.resolve(orders)), /Await it/],
    [() => query.limit(-1), /whole number/],
    [() => query.groupBy('id', { id: count() }), /two columns called "id"/],
    [() => query.groupBy('id', { n: col('id') }), /an aggregate/],
    [() => query.orderBy({ column: 'id', desc: true }), /desc/],
    [() => query.join(customers, { on: 'customer', timeout: 5 }), /timeout/],
    [() => query.stream({ spill: 'folder' }), /r2Spill/],
    [() => col('id').add({}), /cannot hold/],
  ];
  for (const [action, pattern] of refusals) throwsCode(action, 'INVALID_ARGUMENT', pattern);
  throwsCode(() => Array.from({ length: 600 }).reduce((expr) => expr.add(1), col('id')), 'LIMIT_EXCEEDED', /deep/);
});

test('a query is immutable, and names are only names', async () => {
  const ids = [1];
  const query = from(orders).where({ id: { in: ids } });
  ids.push(2);
  query.limit(0);
  assert.equal(await valuesOf(query), [1]);
  const odd = JSON.parse('[{ "__proto__": 1, "a#2": 2, "a": 3 }]');
  const rows = await from(odd)
    .join(odd, { on: '__proto__' })
    .derive({ a: col('a#2').add(col('a')) })
    .rows();
  assert.is(
    JSON.stringify(rows, (_, value) => (typeof value === 'bigint' ? Number(value) : value)),
    '[{"__proto__":1,"a#2":2,"a":5,"a#2_right":2,"a_right":3}]',
  );
});

test('explain shows filters and column lists at their sources', () => {
  const query = from(orders)
    .join(customers, { on: 'customer' })
    .where({ city: 'Oslo', id: { gt: 1 } })
    .groupBy('city', { n: count() })
    .orderBy('n')
    .limit(2);
  assert.equal(query.explain().split('\n'), [
    'limit 2',
    '└─ top 2 by n',
    '   └─ group by [city] n = count()',
    '      └─ inner joins, streaming the first input, on customer = customer#2',
    '         ├─ scan table of 4 rows [customer] where id > 1',
    '         └─ scan table of 3 rows [customer#2, city] where city = "Oslo"',
  ]);
});

test.run();
