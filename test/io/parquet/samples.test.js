import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as arrow from 'apache-arrow';
import { toRows } from 'arrow-join';
import { parquetReadObjects } from 'hyparquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { samplePaths } from '../../support/samples.js';
import { independentRead, read } from './support/files.js';

const paths = samplePaths('parquet');
if (paths.length === 0) test.skip('the Apache sample files are absent', () => {});

const spell = (_, value) => (typeof value === 'number' || typeof value === 'bigint' ? `${value}` : value);
const cells = (table) => table.schema.fields.map((_, i) => JSON.stringify([...table.getChildAt(i)], spell));
const units = (table) =>
  table.getChildAt(0).data.flatMap((data) => Array.from(data.values, (value, i) => (data.getValid(i) ? value : null)));

/** Files on which the Rust reader is no guide. */
const SPECIAL = {
  // It reads these as nanoseconds, which overflow. hyparquet gives the stored day and time.
  async 'int96_from_spark.parquet'(table, bytes) {
    const parsers = { timestampFromNanoseconds: (nanoseconds) => nanoseconds / 1000n };
    const rows = await parquetReadObjects({ file: bytes.buffer, parsers });
    // The last is in the year 290000, which Spark wrote wrapped around. This is the value that it was given.
    assert.equal(units(table), [...rows.slice(0, -1).map(({ a }) => a), 9089380393200000000n]);
    assert.is(toRows(table)[2].a.slice(0, 10), '9999-12-31');
  },
  // Its footer claims no rows, and the Rust reader stops there. Its row group has six.
  async 'repeated_no_annotation.parquet'(table, bytes) {
    const rows = await parquetReadObjects({ file: bytes.buffer, rowEnd: 6 });
    assert.is(table.numRows, 6);
    assert.is(JSON.stringify(toRows(table), spell), JSON.stringify(rows, spell));
  },
};

for (const path of paths) {
  test(`${basename(path)} has the values that an independent reader finds`, async () => {
    const bytes = new Uint8Array(readFileSync(path));
    const table = await read(path);
    if (SPECIAL[basename(path)]) return SPECIAL[basename(path)](table, bytes);
    const expected = independentRead(bytes);
    const flatTypes = ({ schema }) =>
      schema.fields.map(({ name, type }) => `${name} ${type.children ? type.typeId : type}`);
    assert.equal(flatTypes(table), flatTypes(expected));
    assert.equal(cells(table), cells(expected));
    assert.equal(toRows(arrow.tableFromIPC(arrow.tableToIPC(table, 'file'))), toRows(expected));
  });
}

test.run();
