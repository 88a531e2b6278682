import * as arrow from 'apache-arrow';
import { MemoryTable, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { assertRows, cutUp, seeded } from '../support/tables.js';
import { everyType } from './every-type.js';

const schema = { id: 'int64', price: 'decimal(10,2)', day: 'date', at: 'timestamp', key: 'uuid', blob: 'bytes' };
const row = {
  id: '9007199254740993',
  price: '19.99',
  day: '2024-02-29',
  at: '2024-02-29T12:00:00.000Z',
  key: '6ba7b810-9dad-11d1-80b4-00c04fd430c8',
  blob: 'AQID',
};

test('a schema may be types by name, and takes values as toRows writes them', () => {
  const table = new MemoryTable({ schema });
  table.append([row]);
  table.append(Object.fromEntries(Object.entries(row).map(([name, value]) => [name, [value]])));
  const snapshot = table.snapshot();
  const { key, ...others } = row;
  assertRows(snapshot.select(Object.keys(others)), [others, others]);
  assert.is(Buffer.from(snapshot.getChild('key').get(1)).toString('hex'), key.replaceAll('-', ''));
  assert.is(snapshot.schema.fields[4].metadata.get('ARROW:extension:name'), 'arrow.uuid');
  throwsCode(() => table.append([{ ...row, price: '0.001' }]), 'TYPE_MISMATCH', /price/);
  throwsCode(() => new MemoryTable({ schema: { id: 'integer' } }), 'INVALID_ARGUMENT', /"id".*int64/);
});

test('an insert accepts whatever toRows gives', () => {
  for (let seed = 0; seed < 10; seed++) {
    const every = everyType(30, seeded(seed));
    // A plain value does not say which child of a union it belongs to.
    const source = every.select(every.schema.names.filter((name) => name !== 'dense' && name !== 'sparse'));
    const rows = toRows(source);
    const table = new MemoryTable();
    table.append(source);
    table.append(rows);
    assert.equal(toRows(table.snapshot()), [...rows, ...rows], `seed ${seed}`);
  }
});

test('vectors that are cut in different places make one block', () => {
  const next = seeded(3);
  const source = everyType(50, next);
  const table = new MemoryTable();
  table.append(Object.fromEntries(source.schema.names.map((name) => [name, cutUp(source, next).getChild(name)])));
  assertRows(table.snapshot(), toRows(source));
});

test('a small block that fails its checks adds nothing', () => {
  const text = (...offsets) =>
    new arrow.RecordBatch({
      n: arrow.makeData({ type: new arrow.Int32(), data: Int32Array.of(1, 2) }),
      s: arrow.makeData({ type: new arrow.Utf8(), valueOffsets: Int32Array.from(offsets), data: Buffer.from('abc') }),
    });
  const table = new MemoryTable();
  table.append(text(0, 1, 3));
  for (const bad of [text(0, 3, 2), text(0, 1, 4), text(-1, 1, 2)]) throwsCode(() => table.append(bad), 'BAD_DATA');
  table.append(text(1, 2, 3));
  assert.equal([...table.snapshot().getChild('s')], ['a', 'bc', 'b', 'c']);
});

test.run();
