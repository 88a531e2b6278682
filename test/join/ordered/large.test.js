// Inputs of several steps, in the orders and spreads that choose between merging, a directory and a search tree.
import { joinAsOf, joinRange } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seeded } from '../../support/tables.js';

const RIGHT_ROWS = 40_000;
const LEFT_ROWS = 70_000;
/** One left row in this many is checked against a loop over the right. */
const CHECKED = 499;

const SPREADS = {
  even: (next) => next(1e6),
  'with crowded spots': (next) => (next(8) ? next(1e6) : next(50) * 2e4),
  'clustered, in 32 bits': (next) => (next(100) ? next(2e4) : next(2e8)),
  'clustered, in 64 bits': (next) => (next(100) ? next(2e4) : (next(2e6) - 1e6) * 1e6),
};

function side(next, rows, draw, sorted) {
  const from = Float64Array.from({ length: rows }, () => draw(next));
  if (sorted) from.sort();
  const length = () => (next(2000) ? next(next(10) ? 4 : 200) : next(1e6));
  return {
    k: Int32Array.from(from, () => next(5)),
    from: BigInt64Array.from(from, BigInt),
    to: BigInt64Array.from(from, (start) => BigInt(start + length())),
    row: Int32Array.from(from.keys()),
  };
}

/** The right rows that each checked left row was joined to. */
function matchesIn(table) {
  const matches = new Map();
  const rights = table.getChild('row_right').toArray();
  for (const [pair, row] of table.getChild('row').toArray().entries()) {
    if (row % CHECKED === 0) (matches.get(row) ?? matches.set(row, []).get(row)).push(rights[pair]);
  }
  return matches;
}

for (const [name, draw] of Object.entries(SPREADS)) {
  for (const sorted of [false, true]) {
    test(`${sorted ? 'sorted' : 'shuffled'} values, ${name}, match as in a nested loop`, () => {
      const next = seeded(7);
      const [left, right] = [LEFT_ROWS, RIGHT_ROWS].map((rows) => side(next, rows, draw, sorted));
      const shared = { by: 'k', how: 'inner', columns: ['row', 'row_right'] };
      const latest = matchesIn(joinAsOf(left, right, { on: 'from', ...shared }));
      const overlaps = matchesIn(joinRange(left, right, { left: ['from', 'to'], right: ['from', 'to'], ...shared }));
      const [semi, anti] = ['semi', 'anti'].map((how) => {
        const options = { left: ['from', 'to'], right: ['from', 'to'], by: 'k', how };
        return new Set(joinRange(left, right, options).getChild('row').toArray());
      });
      for (let l = 0; l < LEFT_ROWS; l += CHECKED) {
        const [key, from, to] = [left.k[l], left.from[l], left.to[l]];
        const [last, met] = [[], []];
        for (let r = 0; r < RIGHT_ROWS; r++) {
          if (right.k[r] !== key) continue;
          const [start, end] = [right.from[r], right.to[r]];
          if (start <= from && (last.length === 0 || start >= right.from[last[0]])) last[0] = r;
          if (from < to && start < end && start < to && from < end) met.push(r);
        }
        assert.equal(latest.get(l) ?? [], last, `as-of, row ${l}`);
        assert.equal(overlaps.get(l) ?? [], met, `range, row ${l}`);
        assert.equal([semi.has(l), anti.has(l)], [met.length > 0, met.length === 0], `semi and anti, row ${l}`);
      }
    });
  }
}

test.run();
