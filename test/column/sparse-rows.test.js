// A few rows of a long column are copied one by one, which is a different path from any other gather.
import { Table } from 'apache-arrow';
import { cast, take, toRows, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../support/tables.js';

const ROWS = 60_000;
const ids = Int32Array.from({ length: ROWS }, (_, i) => i * 7 - 1000);
const whole = cast(toTable({ narrow: ids, long: ids, wide: ids }), { long: 'int64', wide: 'decimal(15, 2)' });
const everyRow = toRows(whole);
const NULLS = { narrow: null, long: null, wide: null };

test('a few rows of a long table are the same however it is cut into batches', () => {
  const next = seeded(1);
  const ascending = (a, b) => a - b;
  for (let round = 0; round < 40; round++) {
    const starts = [...new Set([0, ...Array.from({ length: next(6) }, () => next(ROWS))])].sort(ascending);
    const table = new Table(starts.flatMap((start, i) => whole.slice(start, starts[i + 1] ?? ROWS).batches));
    const picked = Array.from({ length: next(900) }, () => (next(10) === 0 ? -1 : next(ROWS)));
    const rows = [...picked, ...starts.flatMap((start) => [start - 1, start])];
    if (round % 2) rows.sort(ascending);
    assert.equal(
      toRows(take(table, rows)),
      rows.map((row) => everyRow[row] ?? NULLS),
    );
  }
});

test.run();
