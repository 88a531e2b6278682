import { cast, filter, join, take, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const EXTENSION = { 'ARROW:extension:name': 'example.level', 'ARROW:extension:metadata': '{}' };
const GEO = JSON.stringify({ columns: { shape: {} } });

function marked(type, entries) {
  const table = toTable({ k: [1, 2], shape: ['a', 'b'] }, { types: { k: type } });
  for (const [key, value] of Object.entries({ ...entries, unit: 'm' })) table.schema.fields[0].metadata.set(key, value);
  table.schema.metadata.set('pandas', '{}').set('geo', GEO).set('source', 'census');
  return table;
}
const keyEntries = ({ schema }) => Object.fromEntries(schema.fields[0].metadata);
const tableKeys = ({ schema }) => [...schema.metadata.keys()];

test("a key keeps an extension's name only while all its values are of that extension", () => {
  const left = marked('int8', EXTENSION);
  const joined = (right, how) => keyEntries(join(left, right, { on: 'k', how }));
  assert.equal(joined(marked('int32'), 'left'), { ...EXTENSION, unit: 'm' });
  assert.equal(joined(marked('int8', EXTENSION), 'full'), { ...EXTENSION, unit: 'm' });
  for (const right of [marked('int8'), marked('int32', EXTENSION)]) assert.equal(joined(right, 'full'), { unit: 'm' });
  assert.equal(keyEntries(cast(left, { k: 'text' })), { unit: 'm' });
});

test("pandas' entry goes when the rows or columns change, and GeoParquet's when its column does", () => {
  const table = marked('int8');
  const joined = (columns) => join(table, { k: [2] }, { on: 'k', columns });
  for (const result of [joined(), take(table, [1]), filter(table, { k: 2 }), cast(table, { k: 'text' })]) {
    assert.equal(tableKeys(result), ['geo', 'source']);
  }
  assert.equal(tableKeys(joined(['k'])), ['source']);
  assert.equal(tableKeys(toTable(table)), ['pandas', 'geo', 'source']);
});

test.run();
