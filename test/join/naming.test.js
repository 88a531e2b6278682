// The options that name a join's output, in every call that takes them.
import { collect, crossJoin, JoinIndex, join, joinAsOf, joinAsync, joinRange, joinStream, toRows } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../support/errors.js';
import { KINDS, referencePairs } from '../support/reference.js';
import { assertRows, seeded, valuesOf } from '../support/tables.js';

const LEFT = { id: [1, 2], name: ['a', 'b'] };
const RIGHT = { id: [2, 3], name: ['x', 'y'], city: ['Lima', 'Oslo'] };

async function* inBatches(columns) {
  for (const row of toRows(columns)) yield [row];
}

const CALLS = {
  join: async (left, right, options) => join(left, right, options),
  joinAsync,
  'join with an index': async (left, right, options) => join(left, new JoinIndex(right, { on: 'id' }), options),
  joinStream: async (left, right, options) => collect(joinStream(inBatches(left), right, options)),
};

for (const [name, call] of Object.entries(CALLS)) {
  const full = (options) => call(LEFT, RIGHT, { on: 'id', how: 'full', ...options });

  test(`${name}: the indicator comes last, and says which sides a row has`, async () => {
    assertRows(await full({ indicator: 'from' }), [
      { id: 1, name: 'a', name_right: null, city: null, from: 'left' },
      { id: 2, name: 'b', name_right: 'x', city: 'Lima', from: 'both' },
      { id: 3, name: null, name_right: 'y', city: 'Oslo', from: 'right' },
    ]);
    assert.equal((await full({ indicator: 'from', columns: ['from', 'id'] })).schema.names, ['from', 'id']);
    await rejectsCode(full({ indicator: 'city' }), 'INVALID_ARGUMENT', /indicator "city"/);
  });

  test(`${name}: a prefix goes on every right column, clash or not`, async () => {
    assert.equal((await full({ prefix: 'r.' })).schema.names, ['id', 'name', 'r.name', 'r.city']);
    assert.equal(valuesOf(await full({ prefix: 'r.', coalesce: false }), 'r.id'), [null, 2, 3]);
    assertRows(await full({ prefix: 'r.', how: 'inner', columns: ['r.name'] }), [{ 'r.name': 'x' }]);
  });

  test(`${name}: clash lets the right win, or refuses`, async () => {
    assertRows(await full({ clash: 'right', how: 'left' }), [
      { id: 1, name: null, city: null },
      { id: 2, name: 'x', city: 'Lima' },
    ]);
    await rejectsCode(full({ clash: 'error' }), 'INVALID_ARGUMENT', /Both sides have a column "name"/);
    assert.is((await full({ clash: 'error', prefix: 'r.' })).numCols, 4);
    assertRows(await full({ clash: 'right', how: 'semi' }), [{ id: 2, name: 'b' }]);
    await rejectsCode(full({ clash: 'left' }), 'INVALID_ARGUMENT', /"clash"/);
  });
}

test('the indicator agrees with the pairs of every kind and plan, over many batches', () => {
  const next = seeded(13);
  const keys = (length, distinct) => Array.from({ length }, () => (next(9) ? next(distinct) : null));
  const [left, right] = [keys(40_000, 60), keys(50, 90)];
  for (const how of KINDS) {
    const pairs = referencePairs(...[left, right].map((side) => side.map((key) => [key])), { how });
    const expected = pairs.map(([l, r]) => (l < 0 ? 'right' : r >= 0 || how === 'semi' ? 'both' : 'left'));
    for (const build of ['left', 'right']) {
      const result = join({ k: left }, { k: right }, { on: 'k', how, build, indicator: 'from' });
      assert.is(valuesOf(result, 'from').join(), expected.join(), `${how}, building the ${build}`);
    }
  }
});

test('joins that are not on equality take the same options', () => {
  const options = { prefix: 'r.', indicator: 'from' };
  const row = (table) => toRows(table).map((each) => [each['r.city'], each.from]);
  const unmatchedThenLima = [
    [null, 'left'],
    ['Lima', 'both'],
  ];
  assert.equal(row(joinAsOf(LEFT, RIGHT, { on: 'id', ...options })), unmatchedThenLima);
  const spans = { ...RIGHT, end: [3, 4] };
  assert.equal(
    row(joinRange(LEFT, spans, { left: 'id', right: ['id', 'end'], how: 'left', ...options })),
    unmatchedThenLima,
  );
  assert.equal(valuesOf(crossJoin(LEFT, RIGHT, { clash: 'right' }), 'name'), ['x', 'y', 'x', 'y']);
});

test.run();
