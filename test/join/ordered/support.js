// Random inputs for ordered joins, and the nested loops that they are checked against.
import * as arrow from 'apache-arrow';
import { compare, encoded, KINDS } from '../../route/keys.js';
import { cutUp, tableOf, unitsVector } from '../../support/tables.js';

const { Type } = arrow;
const isText = ({ type }) => ![Type.Int, Type.Float, Type.Decimal].includes(type.typeId) && !('unit' in type);

/** Columns of one type. */
export const ALIKE = KINDS.filter(({ type }) => type.typeId !== Type.Bool).map((kind) => [kind]);
export const MEASURED = ALIKE.filter(([kind]) => !isText(kind));

/** A type whose values are modelled as bigints of the finest unit, of which its own holds `factor`. */
function scaled(type, factor, extremes = []) {
  return {
    type,
    draw(next, spread) {
      const units = spread === 2 && extremes.length > 0 && next(6) === 0 ? extremes[next(extremes.length)] : undefined;
      const near = BigInt(type.isSigned === false ? next(5) : next(9) - 4) * (next(2) && factor === 1n ? 1000n : 1n);
      return (units ?? near) * factor;
    },
    vector: (values) =>
      unitsVector(
        type,
        values.map((value) => (value === null ? null : value / factor)),
      ),
  };
}

const INT64 = [2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n, 2n ** 53n];
const doubles = {
  type: new arrow.Float64(),
  draw: (next, spread) =>
    spread === 2 && next(4) === 0 ? [2 ** 53, 2 ** 63, NaN, -Infinity][next(4)] : next(17) / 2 - 4,
  vector: (values) => arrow.vectorFromArray(values, new arrow.Float64()),
};

/** Types that compare with one another. `perTolerance` is the modelled units in a tolerance of 1. */
export const MIXED = [
  {
    perTolerance: 1n,
    kinds: [
      scaled(new arrow.Int32(), 1n),
      scaled(new arrow.Int64(), 1n, INT64),
      scaled(new arrow.Uint64(), 1n, [2n ** 64n - 1n, 2n ** 63n]),
    ],
  },
  {
    perTolerance: 1000n,
    kinds: [
      scaled(new arrow.Int8(), 1000n),
      scaled(new arrow.Decimal(3, 38, 128), 1n, [10n ** 37n]),
      scaled(new arrow.Decimal(1, 9, 32), 100n),
    ],
  },
  {
    perTolerance: 1000n,
    kinds: [
      scaled(new arrow.TimestampMillisecond(), 1000n, INT64),
      scaled(new arrow.TimestampMicrosecond(), 1n, INT64),
    ],
  },
  {
    perTolerance: 1n,
    kinds: [
      scaled(new arrow.DateDay(), 86_400_000n),
      scaled(new arrow.DateMillisecond(), 1n, [86_400_000n, 86_400_001n]),
    ],
  },
  { perTolerance: 1n, kinds: [scaled(new arrow.TimeSecond(), 1000n), scaled(new arrow.TimeMillisecond(), 1n)] },
  { kinds: [doubles, scaled(new arrow.Int64(), 1n, INT64), scaled(new arrow.Int32(), 1n)] },
];

/** Two sides with the ordered columns that `names` gives each, a key `k`, and their row numbers `l` and `r`. */
export function drawSides(next, kinds, names) {
  const [spread, keys, sorted] = [next(3), [1, 3, 12][next(3)], next(3) === 0];
  return names.map((columns, side) => {
    const length = [0, 1, 7, 30, 90, 90][next(6)];
    const types = columns.map(() => kinds[next(kinds.length)]);
    const rows = Array.from({ length }, () => {
      const values = types.map((kind) => (next(12) === 0 ? null : kind.draw(next, spread)));
      if (types[0] === types[1] && next(4) > 0) values.sort(compare);
      return { k: next(10) === 0 ? null : `key ${next(keys)}`, values };
    });
    if (sorted) rows.sort((a, b) => compare(a.values[0], b.values[0]));
    const vectors = columns.map((name, i) => {
      const values = rows.map((row) => row.values[i]);
      return [name, length > 0 && next(6) === 0 ? encoded(types[i], values) : types[i].vector(values)];
    });
    const table = tableOf({
      k: [new arrow.Utf8(), rows.map(({ k }) => k)],
      ...Object.fromEntries(vectors),
      ['lr'[side]]: [new arrow.Int32(), [...rows.keys()]],
    });
    return { rows, table: next(3) === 0 ? cutUp(table, next, 40) : table };
  });
}

export const isMissing = (value) => value === null || Number.isNaN(value);

/** The numbers of the right rows that have a left row's key. */
export function candidates(row, right, { by, nullsEqual }) {
  return [...right.keys()].filter((r) => !by || (row.k === right[r].k && (row.k !== null || nullsEqual)));
}

/** Each output row as "l r". */
export function pairsOf(table) {
  const right = table.getChild('r');
  return Array.from(table.getChild('l'), (l, row) => `${l} ${right?.get(row) ?? null}`);
}
