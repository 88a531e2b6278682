// RangeRouter.route against a binary search in JavaScript, and TabletRouter.split against a search and a scatter.
import { createHash } from 'node:crypto';
import { Int32, Int64, makeTable, Utf8, vectorFromArray } from 'apache-arrow';
import { RangeRouter, TabletRouter } from 'arrow-join';
import { searchInt32, searchInt64, searchPairs, searchText, splitColumns } from '../baseline/route.js';
import { figure, measure, ratio } from '../support/measure.js';
import { seeded } from '../support/random.js';

const ROWS = 4_000_000;
const SIZES = [16, 1024, 65_536];
const PREFIX = 'https://example.org/customers/accounts/';

const next = seeded(4);
const word = () => next(2 ** 32).toString(36) + next(2 ** 32).toString(36);
const hash = (arrays) => arrays.reduce((sum, array) => sum.update(array), createHash('sha1')).digest('hex');

const text = (draw) => ({
  types: [new Utf8()],
  draws: [draw],
  column: (values) => vectorFromArray(values, new Utf8()),
  search: ([keys], [boundaries]) => searchText(keys.data[0], boundaries.data[0]),
});
const KEYS = {
  int32: {
    types: [new Int32()],
    draws: [() => next(2 ** 32) | 0],
    column: (values) => Int32Array.from(values),
    search: ([keys], [boundaries]) => searchInt32(keys, boundaries),
  },
  int64: {
    types: [new Int64()],
    draws: [() => (BigInt(next(2 ** 32) | 0) << 32n) + BigInt(next(2 ** 32))],
    column: (values) => BigInt64Array.from(values),
    search: ([keys], [boundaries]) => searchInt64(keys, boundaries),
  },
  text: text(word),
  'text with a shared prefix': text(() => PREFIX + word()),
  'two int32 columns': {
    types: [new Int32(), new Int32()],
    draws: [() => next(200), () => next(2 ** 31)],
    column: (values) => Int32Array.from(values),
    search: searchPairs,
  },
};

/** Boundaries at the quantiles of keys that are drawn as the rows are. */
function routerFor({ draws, column }, size) {
  return RangeRouter.balanced(
    draws.map((draw) => column(Array.from({ length: size * 4 }, draw))),
    size,
  );
}

export default async function suite({ scale, only }) {
  const length = Math.ceil(ROWS * scale);
  const [routed, split] = [[], []];
  const report = (ms) => [figure(ms.ours), figure(ms.plain), ratio(ms.plain / ms.ours)];
  for (const [name, key] of Object.entries(KEYS)) {
    if (only && !name.includes(only)) continue;
    const columns = key.draws.map((draw) => key.column(Array.from({ length }, draw)));
    for (const size of SIZES) {
      const ranges = routerFor(key, size);
      const bounds = key.types.map((_, i) => key.column(ranges.boundaries.map((values) => values[i])));
      const contenders = { ours: () => ranges.route(columns), plain: () => key.search(columns, bounds) };
      routed.push([name, ranges.size, ...report(await measure(contenders, { digest: (out) => hash([out]) }))]);
      if (name !== 'int32') continue;

      const [id] = columns;
      const amount = Float64Array.from(id, (_, row) => row);
      const table = makeTable({ id, amount });
      const router = new TabletRouter({ keys: ['id'], indexes: { base: { ranges } } });
      const arraysOf = ({ rows }) => ['id', 'amount'].map((column) => rows.getChild(column).toArray());
      const ms = await measure(
        {
          ours: { run: () => router.split(table), digest: (parts) => hash(parts.flatMap(arraysOf)) },
          plain: {
            run: () => splitColumns([id, amount], key.search(columns, bounds), ranges.size),
            digest: (parts) => hash(parts.flat()),
          },
        },
        { rounds: 3 },
      );
      split.push([ranges.size, ...report(ms)]);
    }
  }
  const rows = `${figure(length)} rows`;
  return [
    {
      title: `Routing ${rows}`,
      columns: ['Key', 'Ranges', 'route, ms', 'Binary search, ms', 'Speed-up'],
      rows: routed,
    },
    {
      title: `Splitting ${rows} of an int32 key and a float64`,
      note: 'split makes an Arrow Table for each tablet. The JavaScript makes bare typed arrays.',
      columns: ['Tablets', 'split, ms', 'Search and scatter, ms', 'Speed-up'],
      rows: split,
    },
  ];
}
