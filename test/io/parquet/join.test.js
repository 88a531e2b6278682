import * as arrow from 'apache-arrow';
import { collect, JoinIndex, join, toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../../support/errors.js';
import { assertRows, seeded } from '../../support/tables.js';
import { DOMAINS, DOUBTFUL, randomFiles } from './support/domains.js';
import { column, fromArrow, idFile, parquet, range } from './support/files.js';

const KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

async function joined(dataset, right, options) {
  let stats;
  const table = await collect(dataset.join(right, { ...options, onScanStats: (value) => (stats = value) }));
  return { table, ...stats };
}

for (const domain of DOMAINS) {
  test(`on ${domain.type}, skipping never changes a join`, async () => {
    const next = seeded(8);
    let skipped = 0;
    for (let round = 0; round < 6; round++) {
      const dataset = await openDataset(randomFiles(domain, next).files);
      const whole = await dataset.read();
      for (const how of KINDS) {
        const { type, ranks = range(domain.values.length) } = (next(2) === 0 && domain.narrow) || domain;
        const key = range(next(4)).map(() => (next(5) === 0 ? null : domain.values[ranks[next(ranks.length)]]));
        const right = toTable({ key, n: range(key.length) }, { types: { key: type } });
        const options = { on: 'key', how, nullsEqual: next(2) === 0 };
        const result = await joined(dataset, next(2) === 0 ? right : new JoinIndex(right, { on: 'key' }), options);
        assert.equal(toRows(result.table), toRows(join(whole, right, options)));
        skipped += result.rowGroupsSkipped;
      }
    }
    assert.ok(skipped > 0);
  });
}

for (const [what, file, key] of DOUBTFUL) {
  test(`a join finds its row in ${what}`, async () => {
    assert.is((await joined(await openDataset(file), { key: [key] }, { on: 'key' })).table.numRows, 1);
  });
}

const sorted = await openDataset(range(100).map((file) => idFile(range(400, file * 400), { rowGroupSize: 100 })));

test('three keys far apart read three row groups of a sorted dataset', async () => {
  const id = [39_990, 5, 20_000];
  const all = await joined(sorted, { id }, { on: 'id', how: 'left' });
  for (const right of [{ id }, new JoinIndex({ id }, { on: 'id' }), await openDataset(idFile(id))]) {
    for (const how of ['inner', 'semi', 'right']) {
      const { table, rowGroups, rowGroupsSkipped, bytes } = await joined(sorted, right, { on: 'id', how });
      assert.equal([column(table), rowGroups - rowGroupsSkipped], [[5, 20_000, 39_990], 3]);
      assert.ok(bytes < all.bytes * 0.02);
    }
  }
  assert.equal([all.table.numRows, all.rowGroupsSkipped], [40_000, 0]);
});

test('keys of another type or unit skip exactly', async () => {
  const read = async (dataset, id, type) => {
    const result = await joined(dataset, toTable({ id }, { types: { id: type } }), { on: 'id' });
    return [result.table.numRows, result.rowGroups - result.rowGroupsSkipped];
  };
  assert.equal(await read(sorted, [99.5, 200, Number.NaN, -0], new arrow.Float64()), [2, 2]);
  assert.equal(await read(sorted, [2n ** 32n + 5n, 700n], new arrow.Uint64()), [1, 1]);
  assert.equal(await read(sorted, ['150.5', '250'], new arrow.Decimal(2, 9, 128)), [1, 1]);
  const byRow = (id, type) =>
    openDataset(fromArrow(toTable({ id }, { types: { id: type } }), (builder) => builder.setMaxRowGroupSize(1)));
  const days = [0, 1, 2].map((day) => new Date(day * 86_400_000));
  assert.equal(await read(await byRow(days, new arrow.DateDay()), [days[1]], new arrow.DateMillisecond()), [1, 1]);
  const words = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  assert.equal(await read(await byRow(['a', 'b', 'c'], new arrow.Utf8()), ['c', null], words), [1, 1]);
});

test('a key late in a long right side still finds its row group', async () => {
  const id = Int32Array.from({ length: 30_000 }, (_, i) => (i === 29_999 ? 12_345 : -i));
  const { table, rowGroupsSkipped } = await joined(sorted, { id }, { on: 'id' });
  assert.equal([column(table), rowGroupsSkipped], [[0, 12_345], 398]);
});

test('an empty right side reads nothing, and gives the schema', async () => {
  const { table, requests } = await joined(sorted, [], { on: 'id' });
  assert.equal([table.schema.names, table.numRows, requests], [['id'], 0, 0]);
});

test('where filters the dataset before the join', async () => {
  const { table } = await joined(
    sorted,
    { id: [1, 500] },
    { on: 'id', how: 'right', where: { id: { gte: 100 } }, coalesce: false },
  );
  assertRows(table, [
    { id: 500, id_right: 500 },
    { id: null, id_right: 1 },
  ]);
});

test('columns that are not in the output are not fetched, and names stay as they would be', async () => {
  const file = parquet({ id: ['INT32', range(5000)], v: ['DOUBLE', range(5000)] }, { codec: 'UNCOMPRESSED' });
  const dataset = await openDataset(file);
  for (const right of [[{ id: 3, v: 3 }], await openDataset(parquet({ id: ['INT32', [3]], v: ['DOUBLE', [3]] }))]) {
    const { table, bytes } = await joined(dataset, right, { on: 'id', columns: ['v_right'] });
    assertRows(table, [{ v_right: 3 }]);
    assert.ok(bytes < file.length / 2);
  }
});

test('maxRows counts the output, and maxMemory covers both sides', async () => {
  assert.is((await joined(sorted, sorted, { on: 'id', where: { id: { eq: 7 } }, maxRows: 1 })).table.numRows, 1);
  await rejectsCode(joined(sorted, { id: [1, 2] }, { on: 'id', maxRows: 1 }), 'LIMIT_EXCEEDED', /maxRows/);
  await rejectsCode(joined(sorted, sorted, { on: 'id', maxMemory: 100_000 }), 'LIMIT_EXCEEDED', /maxMemory/);
  const { table } = await joined(sorted, { id: [1] }, { on: 'id', how: 'anti', maxMemory: 100_000 });
  assert.is(table.numRows, 39_999);
  await rejectsCode(joined(sorted, sorted, { on: 'id', timeout: 0 }), 'TIMEOUT_EXCEEDED');
});

test('bad keys and options are refused', async () => {
  await rejectsCode(joined(sorted, { id: ['a'] }, { on: 'id' }), 'TYPE_MISMATCH', /Int32.*Utf8/);
  await rejectsCode(joined(sorted, { x: [1] }, { on: 'x' }), 'UNKNOWN_COLUMN', /the dataset/);
  await rejectsCode(joined(sorted, { id: [1, 1] }, { on: 'id', validate: 'm:1' }), 'VALIDATION_FAILED');
  for (const options of [
    undefined,
    { on: 'id', build: 'left' },
    { on: 'id', validate: '1:1' },
    { on: 'id', were: {} },
  ]) {
    throwsCode(() => sorted.join({ id: [1] }, options), 'INVALID_ARGUMENT');
  }
});

test.run();
