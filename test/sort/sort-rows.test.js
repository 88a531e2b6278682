import * as arrow from 'apache-arrow';
import { Deadline } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Frame } from '../../dist/column/frame.js';
import { readSource } from '../../dist/column/table/source.js';
import { Context } from '../../dist/engine/context.js';
import { sortRows } from '../../dist/sort/sort-rows.js';
import { compare, encoded, KINDS } from '../route/keys.js';
import { throwsCode } from '../support/errors.js';
import { seeded } from '../support/tables.js';

function sorted(keys, limit, limits) {
  return new Context(limits).run(function* (scope) {
    const { columns } = Frame.of(scope, yield* readSource(scope, { ...keys.map(({ vector }) => vector) }));
    const { ptr, rows } = yield* sortRows(
      scope,
      keys.map((key, i) => ({ ...key, column: columns[i] })),
      limit,
    );
    return [...scope.words(ptr, rows)];
  });
}

function expected(keys, limit) {
  const order = (a, b, { values, descending, nullsFirst }) => {
    const reversed = values[a] === null || values[b] === null ? !nullsFirst : descending;
    return compare(values[a], values[b]) * (reversed ? -1 : 1);
  };
  const rows = [...keys[0].values.keys()];
  return rows.sort((a, b) => keys.reduce((sign, key) => sign || order(a, b, key), 0)).slice(0, limit);
}

test('sorts by any keys as a stable comparison sort does', () => {
  const next = seeded(1);
  for (let round = 0; round < 400; round++) {
    const length = [0, 1, 2, 20, 60, 300][next(6)];
    const keys = Array.from({ length: 1 + next(3) }, (_, i) => {
      const kind = KINDS[i === 0 ? round % KINDS.length : next(KINDS.length)];
      const [spread, nulls] = [next(3), next(2)];
      const values = Array.from({ length }, () => (nulls && next(5) === 0 ? null : kind.draw(next, spread)));
      if (next(6) === 0) values.sort(compare);
      const key = { values, descending: next(2) === 0, nullsFirst: next(2) === 0 };
      if (next(20) === 0) return { ...key, vector: arrow.vectorFromArray(values.fill(null), new arrow.Null()) };
      return { ...key, vector: length > 0 && next(4) === 0 ? encoded(kind, values) : kind.vector(values) };
    });
    const limit = next(3) === 0 ? next(length + 2) : undefined;
    assert.equal(
      sorted(keys, limit),
      expected(keys, limit),
      `round ${round}: ${keys.map(({ vector }) => vector.type)}`,
    );
  }
});

test('the top three put NaN above Infinity, and -0 ties with 0', () => {
  const key = (values) => [{ vector: arrow.vectorFromArray(values, new arrow.Float64()), descending: true }];
  assert.equal(sorted(key([2, null, NaN, Infinity, -1]), 3), [2, 3, 0]);
  assert.equal(sorted(key([-0, 0, -0])), [0, 1, 2]);
});

test('sorts more rows than one step takes, whether they are shuffled, skewed or in order', () => {
  const next = seeded(2);
  const key = (draw) => {
    const values = Float64Array.from({ length: 150_000 }, (_, row) => draw(row));
    return { values, vector: values };
  };
  const second = key(() => next(1000));
  for (const first of [() => next(2 ** 32) - 2 ** 31, () => (next(9) ? 1 : 2 ** next(60)), (row) => row >> 1]) {
    const keys = [key(first), second];
    const all = expected(keys);
    for (const limit of [undefined, 10, 70_000]) assert.ok(`${sorted(keys, limit)}` === `${all.slice(0, limit)}`);
  }
});

test('sorted input and a limit take fewer steps, and a deadline stops a sort between them', () => {
  const next = seeded(3);
  const shuffled = Int32Array.from({ length: 1_000_000 }, () => next(2 ** 31));
  const steps = (vector, limit) => {
    let readings = 0;
    sorted([{ vector }], limit, { deadline: new Deadline(1e9, { now: () => readings++ }) });
    return readings;
  };
  const all = steps(shuffled);
  assert.ok(steps(shuffled.toSorted()) < all / 3);
  assert.ok(steps(shuffled, 10) < all / 2);
  let time = 0;
  const deadline = new Deadline(all / 2, { now: () => time++ });
  throwsCode(() => sorted([{ vector: shuffled }], undefined, { deadline }), 'TIMEOUT_EXCEEDED');
});

test.run();
