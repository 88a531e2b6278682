import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Frame } from '../../dist/column/frame.js';
import { readSource } from '../../dist/column/table/source.js';
import { Context } from '../../dist/engine/context.js';
import { distinctRows } from '../../dist/group/distinct.js';
import { encoded, KINDS } from '../route/keys.js';
import { seeded } from '../support/tables.js';

function firstRows(vectors) {
  return new Context().run(function* (scope) {
    const { columns } = Frame.of(scope, yield* readSource(scope, { ...vectors }));
    const { ptr, rows } = yield* distinctRows(scope, columns);
    return [...scope.words(ptr, rows)];
  });
}

function expected(columns) {
  const seen = new Set();
  return [...columns[0].keys()].filter((row) => {
    const key = JSON.stringify(columns.map((values) => (values[row] === null ? null : String(values[row]))));
    return !seen.has(key) && seen.add(key);
  });
}

test('finds the first row of each key, for every type of key', () => {
  const next = seeded(1);
  for (let round = 0; round < 400; round++) {
    const length = [0, 1, 2, 20, 60, 300][next(6)];
    const keys = Array.from({ length: 1 + next(3) }, (_, i) => {
      const kind = KINDS[i === 0 ? round % KINDS.length : next(KINDS.length)];
      const [spread, nulls] = [next(3), next(2)];
      const values = Array.from({ length }, () => (nulls && next(5) === 0 ? null : kind.draw(next, spread)));
      return { values, vector: length > 0 && next(4) === 0 ? encoded(kind, values) : kind.vector(values) };
    });
    const vectors = keys.map(({ vector }) => vector);
    assert.equal(firstRows(vectors), expected(keys.map(({ values }) => values)), `round ${round}`);
  }
});

test('keeps its numbering as the keys outgrow a direct table', () => {
  const next = seeded(2);
  for (const jump of [0, 1e6, -1e9]) {
    const values = Int32Array.from(
      { length: 150_000 },
      (_, row) => next(row + 1) + (row > 99_000 ? jump * next(2) : 0),
    );
    assert.equal(firstRows([values]), expected([values]));
  }
});

test('keeps its numbering as scattered keys become many enough for a direct table', () => {
  const next = seeded(3);
  const values = Int32Array.from({ length: 200_000 }, (_, row) => (row < 2 ? row * 2_200_000 : next(2_200_000)));
  assert.equal(firstRows([values]), expected([values]));
});

test.run();
