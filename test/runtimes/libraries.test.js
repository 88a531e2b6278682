// Each library's tables go in, with nulls and its own encodings, and it reads the result as its own join would give it.
import { tableToIPC } from 'apache-arrow';
import { join } from 'arrow-join';
import { receiveTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { connect, DUCKDB } from './duckdb.js';
import { testWith, toolUrl } from './tools.js';

const LONG = 'a key too long to be stored inline, é';
const [EARLY, LATE] = [new Date('1969-07-20T20:17:40Z'), new Date('2024-02-29T00:00:00Z')];
const LEFT = { key: ['a', LONG, null, 'z', 'a'], n: [1.5, null, 3, 4, 5], flag: [true, false, null, true, false] };
const RIGHT = { key: [LONG, 'a', null], at: [EARLY, LATE, null], note: ['x', null, 'y'] };
const OPTIONS = { on: 'key', how: 'left' };
const EXPECTED = [
  ['a', 1.5, true, +LATE, null],
  [LONG, null, false, +EARLY, 'x'],
  [null, 3, null, null, null],
  ['z', 4, true, null, null],
  ['a', 5, false, +LATE, null],
];

function check(rows) {
  const values = rows.map(({ key, n, flag, at, note }) => [key, n, flag, at && +at, note]);
  assert.equal(values, EXPECTED);
}

/** The join of the two tables as `encode` writes them. */
async function joinEncoded(encode) {
  return join(await receiveTable(encode(LEFT)), await receiveTable(encode(RIGHT)), OPTIONS);
}

testWith(DUCKDB)('DuckDB-Wasm finds no difference from its own join, over many batches and types', async () => {
  const connection = await connect();
  connection.query(`
    CREATE TYPE mood AS ENUM ('calm', 'cross');
    CREATE TABLE l AS SELECT nullif(i % 700, 3) AS id, 'row ' || i AS label, [i, NULL] AS list FROM range(5000) t(i);
    CREATE TABLE r AS SELECT (i * 2)::INTEGER AS id, (i / 8)::DECIMAL(12, 3) AS price, DATE '1969-12-01' + i::INTEGER AS born,
      make_timestamp(i * 1000001) AS seen, {'a': i, 'b': 'b' || i} AS pair, encode('é' || i) AS bytes,
      (CASE WHEN i % 2 = 0 THEN 'calm' ELSE 'cross' END)::mood AS mood FROM range(500) t(i)`);
  const joined = join(connection.query('FROM l'), connection.query('FROM r'), { on: 'id', how: 'full' });
  connection.insertArrowFromIPCStream(tableToIPC(joined), { name: 'ours' });
  connection.query('CREATE TABLE theirs AS FROM l FULL JOIN r USING (id)');
  const count = (query) => connection.query(query).numRows;
  assert.is(count('FROM ours'), 5150);
  assert.is(count('FROM ours EXCEPT ALL FROM theirs') + count('FROM theirs EXCEPT ALL FROM ours'), 0);
  connection.close();
});

testWith('nodejs-polars')('Polars, in both IPC formats, compressed, and with categorical keys', async () => {
  const { default: pl } = await import(toolUrl('nodejs-polars'));
  for (const encode of [
    (columns) => pl.DataFrame(columns).writeIPC({ compression: 'zstd' }),
    (columns) => pl.DataFrame(columns).writeIPCStream({ compression: 'lz4' }),
    (columns) => pl.DataFrame(columns).withColumn(pl.col('key').cast(pl.Categorical)).writeIPC(),
  ]) {
    check(pl.readIPC(Buffer.from(tableToIPC(await joinEncoded(encode), 'file'))).toRecords());
  }
});

testWith('arquero')('Arquero', async () => {
  const { fromArrow, table } = await import(toolUrl('arquero'));
  check(fromArrow(tableToIPC(await joinEncoded((columns) => table(columns).toArrowIPC()))).objects());
});

testWith('@uwdata/flechette')('Flechette, in batches of two rows', async () => {
  const flechette = await import(toolUrl('@uwdata/flechette'));
  const encode = (columns) => flechette.tableToIPC(flechette.tableFromArrays(columns, { maxBatchRows: 2 }));
  check(flechette.tableFromIPC(tableToIPC(await joinEncoded(encode))).toArray());
});

testWith('apache-arrow')('apache-arrow 17, its tables taken as they are', async () => {
  const older = await import(toolUrl('apache-arrow'));
  const joined = join(older.tableFromArrays(LEFT), older.tableFromArrays(RIGHT), OPTIONS);
  for (const format of ['stream', 'file']) check(older.tableFromIPC(tableToIPC(joined, format)).toArray());
});

test.run();
