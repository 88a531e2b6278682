// Results as readers that are not ours see them: native Polars reads the IPC file, and native DuckDB the Parquet file.
import { readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import * as arrow from 'apache-arrow';
import { join, toTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { writeParquet } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFolder } from '../package/project.js';
import { KINDS, referencePairs } from '../support/reference.js';
import { sampleFolder } from '../support/samples.js';
import { testWith, toolUrl } from './tools.js';

const bytesOf = async (stream) => Buffer.from(await new Response(stream).arrayBuffer());
const polars = async () => (await import(toolUrl('nodejs-polars'))).default;
const coded = (indices) => new arrow.Dictionary(new arrow.Utf8(), indices);
const uuid = (digit) => `6ba7b810-9dad-11d1-80b4-00c04fd430c${digit}`;

/** A side whose key has `type`, is marked as the extension `name` if one is given, and whose `row` numbers its rows. */
function side(keys, type, name) {
  const table = toTable({ k: keys, row: [...keys.keys()] }, { types: { k: type, row: 'int32' } });
  if (name) table.schema.fields[0].metadata.set('ARROW:extension:name', name).set('ARROW:extension:metadata', '');
  return { keys, table };
}

/** The two sides, whose keys are written as both readers print them. */
const CASES = {
  dictionary: [
    side(['b', 'a', null, 'b'], coded(new arrow.Int8())),
    side(['y', 'b', 'x', null], coded(new arrow.Int32())),
  ],
  'dictionary and text': [side(['b', 'é', null], coded(new arrow.Int8())), side(['y', 'é', 'é'], 'text')],
  UUID: [side([uuid(1), uuid(2), null], 'uuid'), side([uuid(2), uuid(3)], 'uuid')],
  'JSON and text': [side(['1', '{}'], 'text', 'arrow.json'), side(['{}', 'not JSON'], 'text')],
  'widened integer': [side([1, -2, null], 'int8'), side([70_000, 1, 1], 'int32')],
  'widened extension': [side([1, 2], 'int8', 'example.level'), side([70_000, 1], 'int32')],
  'signed and unsigned': [side(['-1', '5'], 'int64'), side(['18446744073709551615', '5'], 'uint64')],
  'widened decimal': [side(['1.50', '-2.25'], 'decimal(4,2)'), side(['12345678.00', '1.50'], 'decimal(10,2)')],
};

/** Calls `check` with the result of each kind of join, and with the rows that it should have, as text. */
async function forEachKind([left, right], kinds, check) {
  const text = (value) => (value === undefined || value === null ? null : String(value));
  const keysOf = ({ keys }) => keys.map((key) => [key]);
  for (const how of kinds) {
    const expected = referencePairs(keysOf(left), keysOf(right), { how }).map(([l, r]) => [
      text(l >= 0 ? left.keys[l] : right.keys[r]),
      text(l >= 0 ? l : null),
      ...(how === 'semi' || how === 'anti' ? [] : [text(r >= 0 ? r : null)]),
    ]);
    await check(join(left.table, right.table, { on: 'k', how }), expected, how);
  }
}

for (const [name, sides] of Object.entries(CASES)) {
  // Polars for Node reads no extension type from any writer. So it gets the joins whose merged key must lose its own.
  const [left, right] = sides.map(({ table }) => table.schema.fields[0].metadata.has('ARROW:extension:name'));
  if (right) continue;
  testWith('nodejs-polars')(`Polars reads joins on ${name} keys`, async () => {
    const pl = await polars();
    await forEachKind(sides, left ? ['right', 'full'] : KINDS, async (result, expected, how) => {
      for (const frame of [
        pl.readIPC(Buffer.from(arrow.tableToIPC(result, 'file'))),
        pl.readIPCStream(await bytesOf(sendTable(result, { blockRows: 2, dictionaries: 'replace' }))),
      ]) {
        assert.equal(frame.select(pl.all().cast(pl.String)).rows(), expected, how);
      }
    });
  });
}

for (const [name, sides] of Object.entries(CASES)) {
  testWith('@duckdb/node-api')(`DuckDB reads every kind of join on ${name} keys`, async () => {
    const { DuckDBInstance } = await import(toolUrl('@duckdb/node-api'));
    const connection = await (
      await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
    ).connect();
    const folder = scratchFolder();
    await forEachKind(sides, KINDS, async (result, expected, how) => {
      const path = joinPath(folder, `${how}.parquet`);
      writeFileSync(path, await bytesOf(writeParquet(result)));
      const reader = await connection.runAndReadAll('SELECT COLUMNS(*)::VARCHAR FROM read_parquet($1)', [path]);
      assert.equal(reader.getRows(), expected, how);
    });
    connection.closeSync();
  });
}

testWith('nodejs-polars')('Polars reads batches that came with different dictionaries', async () => {
  const batches = [['a', 'b'], ['c', 'a'], ['d']].map((k) =>
    toTable({ k }, { types: { k: coded(new arrow.Int32()) } }),
  );
  const bytes = await bytesOf(sendTable(batches, { blockRows: 2, dictionaries: 'replace' }));
  assert.equal((await polars()).readIPCStream(bytes).rows().flat(), ['a', 'b', 'c', 'a', 'd']);
});

const writers = sampleFolder('writers');

(writers ? testWith('nodejs-polars') : test.skip)('Polars reads a full join of two of its own enums', async () => {
  const read = (name) => receiveTable(readFileSync(`${writers}polars-enum-${name}.arrow`));
  const [left, right] = [await read('ab'), await read('xy')];
  const [on] = left.schema.names;
  const bytes = arrow.tableToIPC(join(left, right, { on, how: 'full' }), 'file');
  assert.equal((await polars()).readIPC(Buffer.from(bytes)).getColumn(on).toArray(), ['b', 'a', 'y', 'x']);
});

test.run();
