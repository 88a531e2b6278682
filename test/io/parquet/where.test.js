import * as arrow from 'apache-arrow';
import { toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { assertRows, seeded } from '../../support/tables.js';
import { DOMAINS, DOUBTFUL, randomFiles } from './support/domains.js';
import { column, editFooter, firstChunks, fromArrow, idFile, range, read, readWithStats } from './support/files.js';

const TESTS = {
  eq: (a, b) => a === b,
  gt: (a, b) => a > b,
  gte: (a, b) => a >= b,
  lt: (a, b) => a < b,
  lte: (a, b) => a <= b,
};

for (const domain of DOMAINS) {
  test(`on ${domain.type}, where keeps exactly the rows that pass, whatever is skipped`, async () => {
    const next = seeded(3);
    const { values } = domain;
    let skipped = 0;
    for (let round = 0; round < 8; round++) {
      const { files, ranks } = randomFiles(domain, next);
      const dataset = await openDataset(files);
      for (let query = 0; query < 12; query++) {
        const chosen = range(1 + next(2)).map(() => [Object.keys(TESTS)[next(5)], next(values.length)]);
        const bounds = [...new Map(query % 4 === 0 ? [] : chosen)];
        const listed = query % 2 === 0 ? range(next(4)).map(() => next(values.length)) : undefined;
        const key = {
          ...Object.fromEntries(bounds.map(([name, rank]) => [name, values[rank]])),
          ...(listed && { in: listed.map((rank) => values[rank]) }),
        };
        const passes = (rank) =>
          rank !== null &&
          bounds.every(([name, bound]) => TESTS[name](rank, bound)) &&
          (listed?.includes(rank) ?? true);
        const { table, rowGroupsSkipped } = await readWithStats(dataset, { where: { key }, columns: ['id'] });
        assert.equal(
          column(table),
          range(ranks.length).filter((id) => passes(ranks[id])),
        );
        skipped += rowGroupsSkipped;
      }
    }
    assert.ok(skipped > 0);
  });
}

test('sorted row groups outside the filter are not fetched', async () => {
  const dataset = await openDataset(idFile(range(1000), { rowGroupSize: 100 }));
  const { table, rowGroups, rowGroupsSkipped } = await readWithStats(dataset, { where: { id: { in: [950, 3] } } });
  assert.equal([column(table), rowGroups, rowGroupsSkipped], [[3, 950], 10, 8]);
  assert.is((await readWithStats(dataset, { where: { id: { gt: 899 } } })).rowGroupsSkipped, 9);
});

test('conditions on several columns all hold, and nested columns come along', async () => {
  const rows = range(150_000).map((id) => ({ id, odd: id % 2 === 1, tags: id % 3 ? [`t${id}`] : null }));
  const table = await read(fromArrow(toTable(rows)), { where: { id: { gte: 65_530, lt: 65_545 }, odd: { eq: true } } });
  assertRows(
    table,
    rows.slice(65_530, 65_545).filter((row) => row.odd),
  );
});

test('no match gives an empty batch with the schema, and a null passes no test', async () => {
  const file = fromArrow(toTable([{ id: 1, list: [{ a: 'x' }] }, { id: null }]));
  for (const id of [{ gt: 1 }, { eq: null }, { in: [null] }, { in: [] }, { lt: null }]) {
    const table = await read(file, { where: { id } });
    assert.equal([table.schema.names, table.batches.length], [['id', 'list'], 1]);
    assertRows(table, []);
  }
  assert.is((await read(file, { where: { id: { eq: undefined } } })).numRows, 0);
});

test('-0 equals 0', async () => {
  const file = fromArrow(toTable({ id: [-0] }));
  assert.is((await read(file, { where: { id: { gte: 0 } } })).numRows, 1);
});

for (const [what, file, key] of DOUBTFUL) {
  test(`a value is found in ${what}`, async () => {
    assert.equal(toRows(await read(file, { where: { key: { eq: key } } })), toRows({ key: [key] }));
  });
}

test('absent statistics rule nothing out', async () => {
  const bare = editFooter(idFile(range(9), { rowGroupSize: 3 }), (footer) => {
    for (const chunk of firstChunks(footer)) delete chunk.field_12;
  });
  const { table, rowGroupsSkipped } = await readWithStats(await openDataset(bare), { where: { id: { eq: 4 } } });
  assert.equal([column(table), rowGroupsSkipped], [[4], 0]);
});

test('a bad filter is refused', async () => {
  const dataset = await openDataset(fromArrow(toTable([{ id: 1, list: [1] }], { types: { id: new arrow.Int32() } })));
  await rejectsCode(dataset.read({ where: { nope: { eq: 1 } } }), 'UNKNOWN_COLUMN', /"id", "list"/);
  await rejectsCode(
    dataset.read({ where: { id: { gt: 'one' } } }),
    'TYPE_MISMATCH',
    /"id" \(Int32\) by "one".*"types"/,
  );
  await rejectsCode(dataset.read({ where: { list: { eq: 1 } } }), 'TYPE_MISMATCH', /"list"/);
  for (const id of [[1], { like: 1 }, { in: 1 }])
    await rejectsCode(dataset.read({ where: { id } }), 'INVALID_ARGUMENT');
});

test.run();
