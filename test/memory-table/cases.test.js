import * as arrow from 'apache-arrow';
import { MemoryTable, toTable } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { tableOf, valuesOf } from '../support/tables.js';

const ENUM = '_PL_ENUM_VALUES2';
const words = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32());
const entriesOf = (table) => [...table.snapshot().getChild('k').data[0].dictionary];

/** Each way that rows reach a table. */
const INSERTS = {
  append: (table, block) => table.append(block),
  'a writer'(table, block) {
    const writer = table.writer();
    writer.append(block);
    writer.commit();
  },
  'a transfer': (into, block) => receiveTable(sendTable(block), { into }),
};

/** A column that lists its values in its metadata, as Polars writes an enum. */
function enumOf(...values) {
  const table = tableOf({ k: [words, values] });
  table.schema.fields[0].metadata.set(ENUM, values.map((value) => `1;${value}`).join('')).set('unit', 'grade');
  return table;
}

for (const [name, insert] of Object.entries(INSERTS)) {
  test(`through ${name}, an enum's list of values stays only while every block has the same`, async () => {
    for (const options of [{}, { schema: enumOf('a', 'b').schema }]) {
      const table = new MemoryTable(options);
      const keys = (snapshot = table.snapshot()) => [...snapshot.schema.fields[0].metadata.keys()];
      await insert(table, enumOf('a', 'b'));
      await insert(table, enumOf('a', 'b'));
      const before = table.snapshot();
      await insert(table, enumOf('x', 'y'));
      await insert(table, enumOf('a', 'b'));
      assert.equal([keys(before), keys()], [[ENUM, 'unit'], ['unit']]);
      assert.is(valuesOf(table.snapshot(), 'k').join(''), 'ababxyab');
    }
  });

  test(`through ${name}, metadata that numbers one block's rows is left out`, async () => {
    const block = toTable({ k: [1, 2] });
    block.schema.metadata.set('pandas', '{"index_columns":[{"kind":"range","stop":2}]}').set('origin', 'till');
    for (const options of [{}, { schema: block.schema }]) {
      const table = new MemoryTable(options);
      await insert(table, block);
      assert.equal([...table.snapshot().schema.metadata.keys()], ['origin']);
    }
  });
}

test('dictionaries in another order, and equal Dates, add no entry twice', () => {
  const table = new MemoryTable();
  table.append(tableOf({ k: [words, ['a', 'b']] }));
  table.append(tableOf({ k: [words, ['b', 'c', 'a']] }));
  assert.equal(entriesOf(table), ['a', 'b', 'c']);

  const days = new MemoryTable({
    schema: { k: new arrow.Dictionary(new arrow.TimestampMillisecond(), new arrow.Int8()) },
  });
  days.append({ k: [new Date(1), new Date(1)] });
  days.append({ k: [new Date(2), new Date(1)] });
  assert.equal(entriesOf(days), [1, 2]);
});

test('plain text far past maxBytes is refused before most of it is read', () => {
  const table = new MemoryTable({ maxBytes: 2 ** 24 });
  const text = 'x'.repeat(1e6);
  throwsCode(() => table.append({ k: Array(400).fill(text) }), 'LIMIT_EXCEEDED', /block alone.*maxBytes is 16777216/);
  table.append({ k: Array(16).fill(text) });
  assert.is(table.numRows, 16);
});

test('objects with few properties in common are refused, with the way out', () => {
  const sparse = Array.from({ length: 8000 }, (_, k) => ({ k, m: { [`c${k}`]: 1 } }));
  throwsCode(() => new MemoryTable().append(sparse), 'LIMIT_EXCEEDED', /joinRows/);
});

test.run();
