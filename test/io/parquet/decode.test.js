import * as arrow from 'apache-arrow';
import { toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { assertRows, seeded, tableOf, unitsVector } from '../../support/tables.js';
import { alpFile, column, editFooter, fromArrow, idFile, parquet, range, read } from './support/files.js';

const next = seeded(5);
const ROWS = 700;
const values = (make) => range(ROWS).map((i) => (next(5) === 0 ? null : make(i)));
const bigint = (bits) =>
  BigInt.asIntN(
    bits,
    range(8).reduce((sum) => (sum << 32n) + BigInt(next(2 ** 32)), 0n),
  );
const units = (type, bits) =>
  unitsVector(
    type,
    values(() => bigint(bits)),
  );
const field = (name, type) => new arrow.Field(name, type, true);
const word = () => ['', 'a', 'añb', 'shared prefix ', 'x'.repeat(150)][next(5)] + (next(2) ? next(40) : '');

const FLAT = tableOf({
  bool: [new arrow.Bool(), values(() => next(2) === 1)],
  int8: units(new arrow.Int8(), 8),
  uint16: units(new arrow.Uint16(), 16),
  int32: units(new arrow.Int32(), 32),
  uint32: units(new arrow.Uint32(), 32),
  int64: units(new arrow.Int64(), 64),
  uint64: units(new arrow.Uint64(), 64),
  steps: [new arrow.Int64(), range(ROWS).map((i) => BigInt(i * 3 - 2 ** 32 - 900))],
  half: [new arrow.Float16(), values(() => next(64) / 4)],
  float: [new arrow.Float32(), values(() => next(999) / 7)],
  double: [new arrow.Float64(), values(() => next(999) / 7)],
  decimal9: units(new arrow.Decimal(2, 9, 128), 28),
  decimal18: units(new arrow.Decimal(4, 18, 128), 58),
  decimal30: units(new arrow.Decimal(10, 30, 128), 98),
  decimal60: units(new arrow.Decimal(10, 60, 256), 190),
  date: units(new arrow.DateDay(), 16),
  time: unitsVector(
    new arrow.TimeMicrosecond(),
    values(() => BigInt(next(2 ** 32))),
  ),
  local: units(new arrow.TimestampMicrosecond(), 50),
  zoned: units(new arrow.TimestampNanosecond('Asia/Tokyo'), 60),
  duration: units(new arrow.DurationMillisecond(), 40),
  text: [new arrow.Utf8(), values(word)],
  binary: [new arrow.Binary(), values(() => Uint8Array.from(range(next(6)), () => next(256)))],
  fixed: [new arrow.FixedSizeBinary(3), values(() => Uint8Array.of(1, next(3), next(256)))],
});

async function assertRoundTrip(table, configure) {
  const actual = await read(fromArrow(table, configure));
  const types = ({ schema }) => schema.fields.map(({ name, type }) => `${name} ${type} ${type.bitWidth}`);
  assert.equal(types(actual), types(table));
  assertRows(actual, toRows(table));
}

for (const version of ['V1', 'V2']) {
  for (const dictionary of [true, false]) {
    test(`every flat type comes back from ${version} pages, ${dictionary ? 'with' : 'without'} dictionaries`, () =>
      assertRoundTrip(FLAT, (builder, { WriterVersion }) =>
        builder
          .setWriterVersion(WriterVersion[version])
          .setDictionaryEnabled(dictionary)
          // Small enough that a dictionary fills up, and later pages go without.
          .setDictionaryPageSizeLimit(600)
          .setWriteBatchSize(50)
          .setDataPageSizeLimit(300)
          .setMaxRowGroupSize(300),
      ));
  }
}

for (const codec of ['SNAPPY', 'GZIP', 'BROTLI', 'ZSTD', 'LZ4', 'LZ4_RAW']) {
  test(`reads ${codec}`, () =>
    assertRoundTrip(FLAT, (builder, { Compression }) => builder.setCompression(Compression[codec])));
}

for (const [encoding, names] of Object.entries({
  BYTE_STREAM_SPLIT: ['float', 'double', 'int32', 'int64', 'fixed'],
  DELTA_LENGTH_BYTE_ARRAY: ['text', 'binary'],
})) {
  test(`reads ${encoding}`, () =>
    assertRoundTrip(FLAT.select(names), (builder, { Encoding }) =>
      builder.setDictionaryEnabled(false).setEncoding(Encoding[encoding]),
    ));
}

test('reads ALP', async () => {
  assert.equal(
    column(await read(alpFile())),
    [15, 16, 17, 25].map((tenths) => tenths * 0.1),
  );
});

test('nested columns keep their nulls and empty lists at every level', async () => {
  const maybe = (make) => (next(4) === 0 ? null : make());
  const list = (make) => maybe(() => range(next(4)).map(() => maybe(make)));
  const rows = range(300).map(() => ({
    lists: list(() => list(() => next(9))),
    struct: maybe(() => ({ name: maybe(word), points: list(() => ({ x: maybe(() => next(9)), on: next(2) === 1 })) })),
  }));
  const file = fromArrow(toTable(rows), (builder) => builder.setWriteBatchSize(20).setDataPageSizeLimit(50));
  assertRows(await read(file), rows);
});

test('a map comes back as a map', async () => {
  const entries = new arrow.Struct([
    new arrow.Field('key', new arrow.Utf8(), false),
    field('value', new arrow.Int32()),
  ]);
  const type = new arrow.Map_(new arrow.Field('entries', entries, false));
  await assertRoundTrip(
    tableOf({
      map: [
        type,
        [
          new Map([
            ['a', 1],
            ['b', null],
          ]),
          null,
          new Map(),
        ],
      ],
    }),
  );
});

/** A file whose one column is stored as 12 fixed bytes, and then declared to be something else. */
function twelveBytes(words, declare) {
  const data = words.map((each) => each && new Uint8Array(Int32Array.from(each).buffer));
  const schema = [
    { name: 'root', num_children: 1 },
    { name: 'id', type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12, repetition_type: 'OPTIONAL' },
  ];
  return editFooter(parquet({ id: [undefined, data] }, { schema }), (footer) => declare(footer.field_2[1]));
}

test('INT96 is a timestamp in nanoseconds, and one out of their reach is refused', async () => {
  const asInt96 = (element) => Object.assign(element, { field_1: 3 });
  const table = await read(twelveBytes([[7, 0, 2440589], null], asInt96));
  assert.is(`${table.schema.fields[0].type}`, 'Timestamp<NANOSECOND>');
  assert.equal(
    column(table).map((text) => text?.slice(0, 29)),
    ['1970-01-02T00:00:00.000000007', undefined],
  );
  await rejectsCode(read(twelveBytes([[0, 0, 5373484]], asInt96)), 'BAD_DATA', /"id".*2262/);
});

test('an interval keeps its months, days and time', async () => {
  const table = await read(twelveBytes([[1, 2, 3]], (element) => Object.assign(element, { field_6: 21 })));
  assert.equal([...table.getChildAt(0).data[0].values], [1, 2, 3_000_000, 0]);
});

test('a result never shares the bytes that it was read from', async () => {
  const file = idFile([1, 2, 3], { codec: 'UNCOMPRESSED' });
  const table = await read(file);
  file.fill(0);
  assert.equal(column(table), [1, 2, 3]);
});

test('a file with no rows gives its schema', async () => {
  const table = await read(fromArrow(FLAT.slice(0, 0)));
  assert.is(table.numCols, FLAT.numCols);
  assertRows(table, []);
});

test.run();
