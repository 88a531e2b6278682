import * as arrow from 'apache-arrow';
import { collect, join, toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { count, from } from 'arrow-join/query';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { assertRows } from '../../support/tables.js';
import { column, fromArrow, idFile, named, parquet, range, read, readWithStats } from './support/files.js';

const typed = (id, type) => fromArrow(toTable({ id }, { types: { id: type } }));
const withEntry = (key, value, ids = [1, 2, 3]) =>
  idFile(ids, { rowGroupSize: 2, kvMetadata: [{ key, value: JSON.stringify(value) }] });

test('integers unite with floats, unless one that is read would change', async () => {
  const floats = typed([1.5], 'float64');
  assert.equal(column(await read([typed([1n, 2n ** 60n], 'int64'), floats])), [1, 2 ** 60, 1.5]);
  const inexact = [named('big.parquet', typed([2n ** 53n + 1n], 'int64')), floats];
  await rejectsCode(read(inexact), 'TYPE_MISMATCH', /9007199254740993.*big.parquet.*"types"/);
  assert.equal(column(await read(inexact, {}, { types: { id: 'text' } })), ['9007199254740993', '1.5']);
});

test('a file whose column is all null fits any type, in either order', async () => {
  const list = new arrow.List(new arrow.Field('item', new arrow.Utf8(), true));
  for (const [value, type] of [
    ['a', 'text'],
    [true, 'bool'],
    [['a'], list],
  ]) {
    for (const nullType of ['int32', 'float64', 'date', list]) {
      const [filled, empty] = [typed([value], type), typed([null, null], nullType)];
      assert.equal(column(await read([filled, empty])), [value, null, null]);
      assert.equal(column(await read([empty, filled])), [null, null, value]);
    }
  }
});

test('types reads a column as one type whatever each file says, and filters in that type', async () => {
  const files = [typed(['9', '10'], 'text'), typed([11, 2], 'int32')];
  await rejectsCode(openDataset(files), 'SCHEMA_MISMATCH', /types: \{ "id": type \}/);
  const numbers = await openDataset(files, { types: { id: 'int64' } });
  assert.equal(column(await numbers.read({ where: { id: { gte: 10 } } })), [10, 11]);
  const texts = await openDataset(files, { types: { id: 'text' } });
  assert.equal(column(await texts.read({ where: { id: { lt: '2' } } })), ['10', '11']);
});

test('types reaches inside a nested column', async () => {
  const item = new arrow.Struct([
    new arrow.Field('a', new arrow.Utf8(), true),
    new arrow.Field('c', new arrow.Bool(), true),
  ]);
  const types = { id: new arrow.List(new arrow.Field('element', item, true)) };
  const file = fromArrow(toTable({ id: [[{ a: 1, b: 2 }], null] }));
  assert.equal(column(await read(file, {}, { types })), [[{ a: '1', c: null }], null]);
});

test('a value that types cannot hold is refused only if its row is read', async () => {
  const dataset = await openDataset(parquet({ n: ['INT32', [1, 2]], id: ['STRING', ['7', 'x']] }), {
    types: { id: 'int32' },
  });
  await rejectsCode(dataset.read(), 'TYPE_MISMATCH', /"x"/);
  assert.equal(column(await dataset.read({ where: { n: 1 } })), [7]);
  const withKeys = await openDataset(
    parquet({ n: ['INT32', [1, 2]], id: ['STRING', ['7', 'x']], v: ['INT32', [3, 4]] }),
    { types: { id: 'int32' } },
  );
  assert.equal(column(await collect(withKeys.join({ id: [7] }, { on: 'id', where: { n: 1 } })), 'v'), [3]);
});

test('types gives a Hive folder one type, whichever folders are listed', async () => {
  const months = ['09', '10'].map((month) => named(`month=${month}/f`, idFile([1])));
  for (const files of [months, months.slice(1)]) {
    const dataset = await openDataset(files, { types: { month: 'int32' } });
    const { table, rowGroupsSkipped } = await readWithStats(dataset, { where: { month: 10 } });
    assert.equal([toRows(table), rowGroupsSkipped], [[{ id: 1, month: 10 }], files.length - 1]);
    assert.equal(column(await read(files, {}, { types: { month: 'text' } }), 'month').at(-1), '10');
  }
  await rejectsCode(openDataset(months, { types: { month: 'date' } }), 'SCHEMA_MISMATCH', /gives "09"/);
});

test('bad types and options are refused as the dataset opens', async () => {
  await rejectsCode(openDataset(idFile([1]), { types: { di: 'text' } }), 'UNKNOWN_COLUMN', /"di"/);
  await rejectsCode(openDataset(idFile([1]), { types: { id: 'uuid' } }), 'TYPE_MISMATCH', /does not convert/);
  for (const options of [{ types: { id: 'int' } }, { dictionaries: 1 }, { statistics: 'no' }, { idleTimeout: -1 }]) {
    await rejectsCode(openDataset(idFile([1]), options), 'INVALID_ARGUMENT');
  }
});

const ROWS = range(300).map((id) => ({
  id,
  city: id % 9 ? `city ${Math.floor(id / 40) + (id % 3)}` : null,
  note: `n${id}`,
}));
const CODED = fromArrow(toTable(ROWS), (builder) =>
  builder.setMaxRowGroupSize(100).setColumnDictionaryEnabled('note', false),
);

test('dictionaries: true keeps coded text as a Dictionary, with distinct entries, and other columns as they are', async () => {
  const last = { id: 300, city: 'city 1', note: '' };
  const plain = fromArrow(toTable([last]), (builder) => builder.setDictionaryEnabled(false));
  const dataset = await openDataset([CODED, plain, idFile([301])], { dictionaries: true });
  assert.equal(
    dataset.schema.fields.map(({ type }) => `${type}`),
    ['Float64', 'Dictionary<Int32, Utf8>', 'Utf8'],
  );
  for (const table of [await dataset.read(), await collect(dataset.scan()), await from(dataset).collect()]) {
    assertRows(arrow.tableFromIPC(arrow.tableToIPC(table, 'file')), [
      ...ROWS,
      last,
      { id: 301, city: null, note: null },
    ]);
    const entries = [...table.getChild('city').data[0].dictionary];
    assert.is(new Set(entries).size, entries.length);
  }
});

test('a coded key filters, joins and groups as its values do, whichever type is returned', async () => {
  const right = toTable({ city: ['city 2', 'city 7', null, 'nowhere'], n: range(4) });
  for (const dictionaries of [false, true]) {
    const dataset = await openDataset(CODED, { dictionaries });
    assertRows(
      await dataset.read({ where: { city: 'city 2' } }),
      ROWS.filter(({ city }) => city === 'city 2'),
    );
    for (const how of ['inner', 'left', 'right', 'full', 'semi', 'anti']) {
      const options = { on: 'city', how, nullsEqual: true };
      assertRows(await collect(dataset.join(right, options)), toRows(join(toTable(ROWS), right, options)));
    }
    const counts = (source) => from(source).groupBy('city', { n: count() }).orderBy('city').rows();
    assert.equal(await counts(dataset), await counts(ROWS));
  }
});

test('a range index runs on through row groups, and is left out if it has no name or another length', async () => {
  const indexed = (index) =>
    withEntry('pandas', { index_columns: [{ kind: 'range', name: 'n', start: 10, stop: 4, step: -2, ...index }] });
  assert.equal(column(await read(indexed({})), 'n'), [10, 8, 6]);
  for (const index of [{ name: null }, { stop: 0 }, { step: 0 }])
    assert.equal((await read(indexed(index))).schema.names, ['id']);
});

test('JSON is marked as such while every file says so', async () => {
  const json = parquet({ id: ['JSON', [{ a: 1 }]] });
  const extension = async (files) => (await read(files)).schema.fields[0].metadata.get('ARROW:extension:name');
  assert.is(await extension([json, json]), 'arrow.json');
  assert.is(await extension([json, typed(['a'], 'text')]), undefined);
});

test("GeoParquet's entry is kept as far as it is true of every file and the columns read", async () => {
  const entry = (id) => ({ primary_column: 'id', columns: { id: { encoding: 'WKB', geometry_types: [], ...id } } });
  const geoOf = async (entries, options) => {
    const { schema } = await read(
      entries.map((each) => withEntry('geo', entry(each))),
      options,
    );
    return JSON.parse(schema.metadata.get('geo') ?? null);
  };
  const [here, there] = [{ bbox: [0, 0, 1, 1] }, { bbox: [5, 5, 6, 6] }];
  assert.equal(await geoOf([here]), entry(here));
  assert.equal(await geoOf([here, there]), entry({}));
  assert.is(await geoOf([here, { crs: null }]), null);
  assert.is(await geoOf([here], { columns: [] }), null);
});

test.run();
