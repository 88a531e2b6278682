import * as arrow from 'apache-arrow';
import { RangeRouter, TabletRouter, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { assertRows, cutUp, seeded, tableOf, valuesOf } from '../support/tables.js';
import { rangesOf } from './keys.js';

const int32 = new arrow.Int32();
const byId = new RangeRouter({ types: [int32], boundaries: [[50], [100], [1000], [2000]] });
const cuts = [
  ['Lima', 5],
  ['Oslo', null],
];
const byCity = new RangeRouter({ types: [new arrow.Utf8(), int32], boundaries: cuts });
const summary = (parts) => parts.map(({ index, tablet, rows }) => [index, tablet, valuesOf(rows, 'id')]);

const next = seeded(1);
const column = (draw) => Array.from({ length: 300 }, () => (next(10) === 0 ? null : draw()));
const trips = tableOf({
  id: [int32, column(() => next(200))],
  city: [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), column(() => ['Kyiv', 'Lima', 'Oslo'][next(3)])],
  time: [new arrow.Int64(), column(() => BigInt(next(10)))],
  stops: [new arrow.List(new arrow.Field('item', int32, true)), column(() => [next(5), next(5)].slice(next(3)))],
});

test('each index gets every row once, in order, in its own key space', () => {
  const indexes = { base: { ranges: byId }, city: { keys: ['city', 'time'], ranges: byCity }, all: { keys: [] } };
  const parts = new TabletRouter({ keys: ['id'], indexes }).split(cutUp(trips, next));
  const rows = toRows(trips);
  const rangeOf = {
    base: ({ id }) => rangesOf([[id]], byId.boundaries)[0],
    city: ({ city, time }) => rangesOf([[city, time]], cuts)[0],
    all: () => 0,
  };
  assert.is(parts.map(({ index, tablet }) => index + tablet).join(), 'base0,base1,base2,city0,city1,city2,all0');
  for (const part of parts) {
    assertRows(
      part.rows,
      rows.filter((row) => rangeOf[part.index](row) === part.tablet),
    );
    assert.is(part.rows.getChild('city').type.typeId, arrow.Type.Dictionary);
  }
});

test('a tablet of more rows than one batch keeps their order', () => {
  const id = Int32Array.from({ length: 200_000 }, (_, i) => (i % 2 ? i + 2000 : -i));
  const parts = new TabletRouter({ keys: ['id'], indexes: { base: { ranges: byId } } }).split({ id });
  assert.equal(
    parts.map(({ rows }) => rows.getChild('id').toArray()),
    [id.filter((value) => value <= 0), id.filter((value) => value > 0)],
  );
});

test('an expression runs once for each batch, however many indexes use it, and not for an index left out', () => {
  const table = [[1], [null], [7, 12]].map((ids) => tableOf({ id: [int32, ids] }));
  const calls = [];
  const tenfold = (batch) => {
    calls.push(batch.numRows);
    return [...batch.getChild('id')].map((id) => id && id * 10);
  };
  const indexes = { a: { ranges: byId }, b: { ranges: byId }, plain: { keys: ['id'], ranges: byId } };
  const router = new TabletRouter({ keys: [tenfold], indexes });
  assert.equal(summary(router.split(table)).slice(3), [
    ['b', 0, [1, null]],
    ['b', 1, [7]],
    ['b', 2, [12]],
    ['plain', 0, [1, null, 7, 12]],
  ]);
  assert.equal(summary(router.split(table, { only: 'plain' })), [['plain', 0, [1, null, 7, 12]]]);
  assert.equal(calls, [1, 1, 2]);
});

test('plain rows are split, with keys converted to the type of the boundaries', () => {
  const ranges = new RangeRouter({ types: [new arrow.DateDay()], boundaries: [[new Date('2024-01-01')]] });
  const router = new TabletRouter({ indexes: { day: { keys: ['day'], ranges } } });
  const rows = ['2024-01-01', '2023-12-31'].map((day, id) => ({ id, day: new Date(day) }));
  assert.equal(summary(router.split(rows)), [
    ['day', 0, [1]],
    ['day', 1, [0]],
  ]);
  assert.equal(router.split([]), []);
  throwsCode(() => router.split([{ day: 'soon' }]), 'TYPE_MISMATCH', /Index "day": Column "day" has "soon"/);
});

test('each error names the index and the column', () => {
  const split = (keys, options, table = trips) =>
    new TabletRouter({ indexes: { mine: { keys, ranges: byId } } }).split(table, options);
  throwsCode(() => split(['id', 'time']), 'INVALID_ARGUMENT', /Index "mine" has 2 keys \("id", "time"\).* have 1/);
  throwsCode(() => split([]), 'INVALID_ARGUMENT', /Index "mine" has 0 keys/);
  throwsCode(() => split(['city']), 'TYPE_MISMATCH', /Index "mine": Column "city" is .*Utf8.* Int32/);
  throwsCode(() => split(['city'], {}, trips.slice(0, 0)), 'TYPE_MISMATCH', /Index "mine": Column "city"/);
  throwsCode(() => split(['nope']), 'UNKNOWN_COLUMN', /Index "mine": There is no column "nope"/);
  throwsCode(() => split([() => [1]]), 'INVALID_ARGUMENT', /Index "mine": .*"key 0" gave 1 values for 300 rows/);
  throwsCode(() => split([() => undefined]), 'INVALID_ARGUMENT', /Index "mine": Column "key 0"/);
  throwsCode(() => split(['id'], { only: 'other' }), 'INVALID_ARGUMENT', /no index "other".*"mine"/);
  throwsCode(() => split([1]), 'INVALID_ARGUMENT', /index "mine"/);
  throwsCode(() => new TabletRouter({ indexes: {} }), 'INVALID_ARGUMENT');
  throwsCode(() => split(['id'], { timeout: 0 }), 'TIMEOUT_EXCEEDED');
  throwsCode(() => split(['id'], { maxRows: 299 }), 'LIMIT_EXCEEDED');
  throwsCode(() => split(['id'], { maxMemory: 1000 }), 'LIMIT_EXCEEDED');
  assert.is(split(['id']).length, 3);
});

test.run();
