import * as arrow from 'apache-arrow';
import { RangeRouter, recycle, TabletRouter, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rawVector, tableOf, valuesOf } from '../support/tables.js';

const over = (type, ...values) => new RangeRouter({ types: [type], boundaries: values.map((value) => [value]) });
const splitter = (ranges) => new TabletRouter({ keys: ['k'], indexes: { base: { ranges } } });
const byNumber = splitter(over('int32', 1));
const words = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32());

test('types may be names, and boundaries and keys are taken as toRows writes them', () => {
  const cases = {
    int64: ['9007199254740992', '9007199254740993'],
    'decimal(10,2)': ['19.98', '19.99'],
    date: ['2024-02-28', '2024-02-29'],
    timestamp: ['2024-02-29T11:59:59.999Z', '2024-02-29T12:00:00.000Z'],
    uuid: ['6ba7b810-9dad-11d1-80b4-00c04fd430c7', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
    bytes: ['AQIC', 'AQID'],
  };
  for (const [type, [below, boundary]] of Object.entries(cases)) {
    assert.equal([...over(type, boundary).route([[boundary, below]])], [1, 0], type);
  }
  throwsCode(() => over('integer', 1), 'INVALID_ARGUMENT', /Key column 0.*"integer".*int8 to int64/);
});

test('a dictionary with more entries than rows is routed by the entries in use', () => {
  const entries = Array.from({ length: 5000 }, (_, i) => (i === 3 ? null : `v${String(i).padStart(4, '0')}`));
  const dictionary = arrow.vectorFromArray(entries, new arrow.Utf8());
  const router = over('text', 'a', 'v2500');
  for (const repeats of [1, 100, 2000]) {
    const repeated = (values) => Array(repeats).fill(values).flat();
    const data = Int32Array.from(repeated([4999, 3, 2499, 2500]));
    const nullBitmap = new Uint8Array(repeats).fill(0x77);
    const column = rawVector({ type: words, length: data.length, data, nullBitmap, dictionary });
    assert.equal([...router.route([column])], repeated([2, 0, 1, 0]));
  }
});

test('batches with different dictionaries give tablets whose entries are distinct', () => {
  const input = [
    ['a', 'b'],
    ['b', 'c', 'a'],
  ].map((values) => tableOf({ k: [words, values] }));
  const parts = splitter(over('text', 'b')).split(input);
  assert.equal(
    parts.map(({ rows }) => valuesOf(rows, 'k').join('')),
    ['aa', 'bbc'],
  );
  for (const { rows } of parts) assert.equal([...rows.getChild('k').data[0].dictionary], ['a', 'b', 'c']);
});

test('a column that has nulls only in a later table is nullable in every tablet', () => {
  const first = arrow.makeTable({ k: Int32Array.of(5) });
  const strict = new arrow.Table(new arrow.Schema([new arrow.Field('k', new arrow.Int32(), false)]), first.batches);
  const parts = byNumber.split([strict, tableOf({ k: [new arrow.Int32(), [null]] })]);
  assert.equal(
    parts.map(({ rows }) => [rows.schema.fields[0].nullable, ...valuesOf(rows, 'k')]),
    [
      [true, null],
      [true, 5],
    ],
  );
});

test("a tablet keeps metadata, apart from what describes the whole table's rows", () => {
  const table = toTable({ k: [0, 1] });
  table.schema.metadata.set('pandas', '{"index_columns":[{"kind":"range","stop":2}]}').set('origin', 'till');
  assert.equal(
    byNumber.split(table).map(({ rows }) => [...rows.schema.metadata.keys()]),
    [['origin'], ['origin']],
  );
});

test('recycling one tablet leaves the others whole, in every index', () => {
  const indexes = { base: { ranges: over('int32', 1) }, low: { ranges: over('int32', 9) }, all: {}, log: {} };
  const k = Array.from({ length: 50_000 }, (_, row) => row % 2);
  const parts = new TabletRouter({ keys: ['k'], indexes }).split({ k });
  const expected = [k.filter((key) => key === 0), k.filter((key) => key === 1), k, k, k];
  assert.is(parts.length, expected.length);
  for (const [i, { rows }] of parts.entries()) {
    assert.equal(valuesOf(rows, 'k'), expected[i]);
    recycle(rows);
  }
});

test('plain values too large or too sparse to split are refused before they are converted', () => {
  const text = 'x'.repeat(1e6);
  const long = Array.from({ length: 400 }, (_, k) => ({ k, text }));
  throwsCode(
    () => byNumber.split(long, { maxMemory: 2 ** 24 }),
    'LIMIT_EXCEEDED',
    /Reading plain values.* \d{8} bytes/,
  );
  const sparse = Array.from({ length: 8000 }, (_, k) => ({ k, m: { [`c${k}`]: 1 } }));
  throwsCode(() => byNumber.split(sparse), 'LIMIT_EXCEEDED', /joinRows/);
});

test.run();
