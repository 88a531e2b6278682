// Long text and wide records are matched by a seeded 64-bit hash. These tests fix the seed, and use keys that all
// have one hash under it.
import * as arrow from 'apache-arrow';
import { collect, isIn, JoinIndex, join, joinAsOf, joinStream, MemoryTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { tableOf, valuesOf } from '../support/tables.js';

const word = (value) => BigInt.asUintN(64, value);

/** Three words. Under a seed of 0, the last cancels what the first did to the hash of assembly/keys/hash.ts. */
function collidingKey(number) {
  const first = word(BigInt(number) * 0x1234567890abcdefn);
  const product = word(first * 0x9e3779b97f4a7c15n);
  const mixed = product ^ (product >> 32n);
  return BigUint64Array.of(first, 7n, word(mixed << 29n) | (mixed >> 35n));
}

const bytesOf = (keys) => keys.map(({ buffer }) => new Uint8Array(buffer));
const FORMS = {
  bytes: (keys) => ({ a: [new arrow.Binary(), bytesOf(keys)] }),
  'a dictionary': (keys) => {
    const dictionary = arrow.vectorFromArray(bytesOf(keys), new arrow.Binary());
    const type = new arrow.Dictionary(dictionary.type, new arrow.Int32());
    return { a: arrow.makeVector(arrow.makeData({ type, dictionary, data: Int32Array.from(keys.keys()) })) };
  },
  'a wide record': (keys) =>
    Object.fromEntries(['a', 'b', 'c'].map((name, i) => [name, [new arrow.Uint64(), keys.map((key) => key[i])]])),
};

/** Runs `action` while the first `count` random numbers are 0. Returns its result and how many it drew. */
function withZeros(count, action) {
  const { random } = Math;
  let drawn = 0;
  Math.random = () => (drawn++ < count ? 0 : random());
  try {
    return [action(), drawn];
  } finally {
    Math.random = random;
  }
}

for (const [name, columnsOf] of Object.entries(FORMS)) {
  const on = Object.keys(columnsOf([]));
  const side = (numbers, label) =>
    tableOf({ ...columnsOf(numbers.map(collidingKey)), [label]: [new arrow.Int32(), numbers] });
  const left = side([1, 2, 3, 4, 2], 'l');
  const options = { on, how: 'left', build: 'right' };

  test(`as ${name}, a probe key with a built key's hash matches nothing`, () => {
    for (const strategy of ['hash', 'radix']) {
      const [table, drawn] = withZeros(Infinity, () => join(left, side([2], 'r'), { ...options, strategy }));
      assert.equal([valuesOf(table, 'r'), drawn], [[null, 2, null, null, 2], 2], strategy);
    }
    const [found] = withZeros(Infinity, () => isIn(left, side([2], 'r'), { on }));
    assert.equal([...found], [false, true, false, false, true]);
  });

  test(`as ${name}, built keys with one hash are built again with another seed`, async () => {
    const right = side([3, 2, 5], 'r');
    const expected = [null, 2, 3, null, 2];
    for (const strategy of ['hash', 'radix']) {
      const [table, drawn] = withZeros(2, () => join(left, right, { ...options, strategy }));
      assert.equal([valuesOf(table, 'r'), drawn], [expected, 4], strategy);
    }
    const [validated] = withZeros(2, () => join(left, right, { ...options, validate: 'm:1' }));
    const [asOf] = withZeros(2, () => joinAsOf(left, right, { leftOn: 'l', rightOn: 'r', by: on }));
    const [index, drawn] = withZeros(4, () => new JoinIndex(right, { on }));
    assert.is(drawn, 6);
    const streamed = await collect(joinStream([left], index, options));
    for (const table of [validated, asOf, streamed]) assert.equal(valuesOf(table, 'r'), expected);
  });

  test(`as ${name}, keys that collide under every seed give an error, and never wrong rows`, () => {
    throwsCode(() => withZeros(Infinity, () => join(left, side([3, 2], 'r'), options)), 'BAD_DATA');
  });
}

test('dictionary entries with one hash stay distinct when they are merged', () => {
  const [table] = withZeros(Infinity, () => {
    const stored = new MemoryTable();
    for (const numbers of [
      [1, 2],
      [3, 2, 1],
    ])
      stored.append(tableOf(FORMS['a dictionary'](numbers.map(collidingKey))));
    return stored.snapshot();
  });
  const [{ values, dictionary }] = table.getChild('a').data;
  assert.equal([[...values], [...dictionary]], [[0, 1, 2, 1, 0], bytesOf([1, 2, 3].map(collidingKey))]);
});

test.run();
