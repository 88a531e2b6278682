import { File } from 'node:buffer';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as arrow from 'apache-arrow';
import { collect, toRows, toTable } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode, throwsCode } from '../../support/errors.js';
import { assertRows } from '../../support/tables.js';
import { column, fromArrow, idFile, named, parquet, range, read, readWithStats } from './support/files.js';

const typed = (rows, types) => fromArrow(toTable(rows, { types }));
const typesOf = ({ schema }) => schema.fields.map(({ name, type }) => `${name} ${type}`);

async function withFolder(files, action) {
  const folder = mkdtempSync(join(tmpdir(), 'arrow-join-'));
  try {
    for (const [path, bytes] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), bytes);
    }
    await action(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test('every kind of source is read, in the order given', () =>
  withFolder({ 'a b.parquet': idFile([4]) }, async (folder) => {
    const path = join(folder, 'a b.parquet');
    const sources = [idFile([0]), new Blob([idFile([1])]), new File([idFile([2])], 'two'), named('three', idFile([3]))];
    const dataset = await openDataset([...sources, path, pathToFileURL(path), pathToFileURL(path).href]);
    assert.equal(column(await dataset.read()), [0, 1, 2, 3, 4, 4, 4]);
    assert.equal(
      dataset.files.map(({ name }) => name),
      ['source 0', 'source 1', 'two', 'three', path, path, path],
    );
  }));

test("a folder gives its data files by path, without writers' markers or loops", () => {
  const files = {
    'b/1': idFile([2]),
    'a.parquet': idFile([1]),
    _SUCCESS: 'x',
    '.a.crc': 'x',
    '_temporary/2': 'x',
    empty: '',
  };
  return withFolder(files, async (folder) => {
    symlinkSync(folder, join(folder, 'b/again'));
    assert.equal(column(await read(folder)), [1, 2]);
  });
});

test('a local file that is replaced or missing is reported by name', () =>
  withFolder({ f: idFile([1]) }, async (folder) => {
    const dataset = await openDataset(folder);
    writeFileSync(join(folder, 'f'), idFile([2, 3]));
    await rejectsCode(dataset.read(), 'SOURCE_CHANGED', /f has changed/);
    await rejectsCode(openDataset(join(folder, 'absent')), 'FETCH_FAILED', /absent/);
  }));

test('a source that fails, comes up short or changes its version is reported by name', async () => {
  const source = named('mine', idFile([1]));
  await rejectsCode(
    openDataset({ ...source, read: () => Promise.reject(new Error('no')) }),
    'FETCH_FAILED',
    /mine: no/,
  );
  await rejectsCode(openDataset({ ...source, read: async () => new Uint8Array(1) }), 'FETCH_FAILED', /mine.*length/);
  const dataset = await openDataset(source);
  source.version = 'new';
  await rejectsCode(dataset.read(), 'SOURCE_CHANGED', /mine/);
});

test('bad arguments are refused', async () => {
  for (const sources of [[], 7, [null], 's3://bucket/key', 'http://'])
    await rejectsCode(openDataset(sources), 'INVALID_ARGUMENT');
  for (const options of [{ concurrency: 0 }, { retries: -1 }, { cache: {} }, { headers: { 'a b': 1 } }, { speed: 1 }]) {
    await rejectsCode(openDataset(idFile([1]), options), 'INVALID_ARGUMENT');
  }
  const dataset = await openDataset(idFile([1]));
  throwsCode(() => dataset.scan({ columns: ['ID'] }), 'UNKNOWN_COLUMN', /"id"/);
  throwsCode(() => dataset.scan({ columns: ['id', 'id'] }), 'INVALID_ARGUMENT', /twice/);
  throwsCode(() => dataset.partitions(0), 'INVALID_ARGUMENT');
});

test('file i goes to partition i mod the count, and each has the whole schema', async () => {
  const dataset = await openDataset([
    ...range(4).map((i) => idFile([i])),
    parquet({ id: ['INT32', [4]], x: ['STRING', ['x']] }),
  ]);
  const tables = await Promise.all(dataset.partitions(3).map((part) => part.read()));
  assert.equal(
    tables.map((table) => column(table)),
    [[0, 3], [1, 4], [2]],
  );
  assert.equal(typesOf(tables[2]), typesOf(dataset));
  assert.equal(
    dataset.partitions(9).map((part) => part.numRows),
    [1, 1, 1, 1, 1],
  );
});

test('schemas unite by name: a missing column is null, and types widen', async () => {
  const a = typed([{ n: 1, only: ['x'], nothing: null }], { n: new arrow.Int16() });
  const b = typed([{ nothing: 'now', n: 2 ** 31 }], { n: new arrow.Uint32() });
  const table = await read([a, b]);
  assert.equal(typesOf(table), ['n Int64', 'only List<Utf8>', 'nothing Utf8']);
  assertRows(table, [
    { n: 1, only: ['x'], nothing: null },
    { n: 2 ** 31, only: null, nothing: 'now' },
  ]);
});

test('decimals of different precision keep both values, in either order', async () => {
  const a = typed({ id: ['1.5'] }, { id: new arrow.Decimal(1, 2, 128) });
  const b = typed({ id: ['250.5'] }, { id: new arrow.Decimal(1, 4, 128) });
  const c = typed({ id: ['0.25'] }, { id: new arrow.Decimal(2, 3, 128) });
  assert.equal(column(await read([a, b])), ['1.5', '250.5']);
  assert.equal(column(await read([b, a])), ['250.5', '1.5']);
  assert.equal(column(await read([a, b, c], { where: { id: { eq: '250.5' } } })), ['250.50']);
});

test('structs and lists unite inside too', async () => {
  const point = (type) =>
    new arrow.List(new arrow.Field('element', new arrow.Struct([new arrow.Field('x', type, true)]), true));
  const a = typed([{ p: [{ x: 1 }, null] }], { p: point(new arrow.Int32()) });
  const b = typed([{ p: [{ label: 'b', x: 0.5 }] }, { p: null }]);
  assertRows(await read([a, b]), [{ p: [{ x: 1, label: null }, null] }, { p: [{ x: 0.5, label: 'b' }] }, { p: null }]);
});

test('types with nothing in common are SCHEMA_MISMATCH, naming both files', async () => {
  const files = [named('zero', typed({ x: [1] })), named('one', idFile([1])), named('two', typed({ id: ['a'] }))];
  await rejectsCode(openDataset(files), 'SCHEMA_MISMATCH', /"id" is Int32 in one but Utf8 in two/);
});

test('Hive folders become columns, and rule out files', async () => {
  const dataset = await openDataset([
    named('t/year=2023/zip=01234/city=S%C3%A3o%2FPaulo/a', idFile([1])),
    named('t/year=2024/zip=90210/city=__HIVE_DEFAULT_PARTITION__/b=c', idFile([2, 3])),
  ]);
  assert.equal(typesOf(dataset), ['id Int32', 'year Int32', 'zip Utf8', 'city Utf8']);
  const { table, rowGroupsSkipped } = await readWithStats(dataset, { where: { year: { lt: 2024 } } });
  assertRows(table, [{ id: 1, year: 2023, zip: '01234', city: 'São/Paulo' }]);
  assert.is(rowGroupsSkipped, 1);
  const cities = await readWithStats(dataset, { columns: ['city'] });
  assert.equal([column(cities.table, 'city'), cities.requests], [['São/Paulo', null, null], 0]);
});

test('a stored column wins over a folder, whose value must fit it', async () => {
  const [stored, lacking] = [named('id=7/a', idFile([1])), typed({ x: [0] })];
  assert.equal(column(await read([stored, named('id=08/b', lacking)])), [1, 8]);
  await rejectsCode(openDataset([stored, named('id=q/b', lacking)]), 'SCHEMA_MISMATCH', /id=7\/a.*id=q\/b/);
});

const WIDE = parquet(Object.fromEntries(['a', 'b', 'c'].map((name) => [name, ['DOUBLE', range(200_000)]])), {
  codec: 'UNCOMPRESSED',
  rowGroupSize: 10_000,
});

test('only the wanted columns are fetched, and neighbours share a request', async () => {
  const dataset = await openDataset(WIDE);
  const { table, bytes, requests } = await readWithStats(dataset, { columns: ['b', 'a'] });
  assert.equal(table.schema.names, ['b', 'a']);
  assert.ok(bytes < WIDE.length * 0.67);
  assert.is(requests, 20);
  assert.is((await dataset.read({ columns: [] })).numRows, 200_000);
});

test('a scan streams a file many times its maxMemory, which a read cannot hold', async () => {
  const dataset = await openDataset(WIDE);
  const maxMemory = 2 ** 20;
  assert.is((await collect(dataset.scan({ maxMemory }))).numRows, 200_000);
  assert.is((await collect(dataset.scan({ maxMemory, where: { a: { in: [5, 199_999] } } }))).numRows, 2);
  await rejectsCode(dataset.read({ maxMemory }), 'LIMIT_EXCEEDED', /maxMemory/);
});

test('maxRows and timeout hold, and end with their call', async () => {
  const dataset = await openDataset(idFile(range(10), { rowGroupSize: 4 }), { timeout: 60_000, maxMemory: 50_000 });
  await rejectsCode(dataset.read({ maxRows: 9 }), 'LIMIT_EXCEEDED', /maxRows/);
  await rejectsCode(collect(dataset.scan({ maxRows: 9 })), 'LIMIT_EXCEEDED', /maxRows/);
  await rejectsCode(dataset.read({ timeout: 0 }), 'TIMEOUT_EXCEEDED');
  assert.equal(toRows(await dataset.read({ maxRows: 1, where: { id: { eq: 5 } } })), [{ id: 5 }]);
});

test.run();
