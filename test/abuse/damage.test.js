// Damaged Arrow data that a fuzzer meets too seldom for its short run.
import * as arrow from 'apache-arrow';
import { join, MemoryTable, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rawVector, valuesOf } from '../support/tables.js';

test('a dictionary that claims billions of entries is refused before room is made for them', () => {
  const [entries] = arrow.vectorFromArray(['a'], new arrow.Utf8()).data;
  for (const length of [2 ** 28, 2 ** 31 - 1]) {
    const x = rawVector({
      type: new arrow.Dictionary(entries.type, new arrow.Int8()),
      length: 1,
      data: Int8Array.of(0),
      dictionary: new arrow.Vector([entries.clone(undefined, 0, length)]),
    });
    const before = process.memoryUsage().arrayBuffers;
    throwsCode(() => new MemoryTable().append({ x }), 'BAD_DATA', /"x"/);
    assert.ok(process.memoryUsage().arrayBuffers - before < 2 ** 24);
  }
});

test('a Vector whose chunks differ in type is BAD_DATA', () => {
  const x = new arrow.Vector([Int32Array.of(1), Float32Array.of(1)].flatMap((values) => arrow.makeVector(values).data));
  throwsCode(() => toTable({ x }), 'BAD_DATA', /"x".*differ in type/);
});

test('a dense union that lacks a child is BAD_DATA', () => {
  const x = rawVector({
    type: new arrow.DenseUnion([0], [new arrow.Field('n', new arrow.Int8())]),
    length: 1,
    typeIds: Int8Array.of(0),
    valueOffsets: Int32Array.of(0),
    children: [undefined],
  });
  throwsCode(() => join({ k: [1], x }, { k: [1] }, { on: 'k' }), 'BAD_DATA', /"x".*child/);
});

test('columns cut at different rows are stored whole, or are BAD_DATA if one lacks a child', () => {
  const type = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Int8()));
  const k = arrow.makeVector([Int32Array.of(1), Int32Array.of(2)]);
  const pairs = (child) => new arrow.Vector([new arrow.Data(type, 0, 2, 0, [], [child])]);
  const table = new MemoryTable();
  throwsCode(() => table.append({ k, x: pairs(undefined) }), 'BAD_DATA', /"x".*child/);
  table.append({ k, x: pairs(arrow.makeVector(Int8Array.of(1, 2, 3, 4)).data[0]) });
  assert.equal(valuesOf(table.snapshot(), 'x').join(' '), '1,2 3,4');
});

test('a child or dictionary that claims an endless length neither loses rows nor hangs', () => {
  const [child] = arrow.makeVector(Int8Array.of(5)).data;
  const x = rawVector({
    type: new arrow.DenseUnion([0], [new arrow.Field('n', child.type)]),
    length: 1,
    typeIds: Int8Array.of(0),
    valueOffsets: Int32Array.of(0),
    children: [child.clone(undefined, 0, Infinity)],
  });
  assert.equal(valuesOf(toTable({ x }), 'x'), [5]);
  const dictionary = rawVector({ type: new arrow.Null(), length: 2 ** 32 + 1 });
  const type = new arrow.Dictionary(dictionary.type, new arrow.Int8());
  const codes = rawVector({ type, length: 1, data: Int8Array.of(0), dictionary });
  throwsCode(() => new MemoryTable().append({ codes }), 'LIMIT_EXCEEDED', /2147483647/);
});

test.run();
