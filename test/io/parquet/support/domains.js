// Keys of every family, for showing that skipping never changes a result.
import * as arrow from 'apache-arrow';
import { toTable } from 'arrow-join';
import { editFooter, firstChunks, fromArrow, parquet, plain, range } from './files.js';

const dates = (step) => [-40_000, -1, 0, 1, 19_000].map((count) => new Date(count * step));
const bytes = (...lists) => lists.map((list) => Uint8Array.from(list));
const LONG = 'long prefix '.repeat(8);

/** Each type's values in ascending order. A file may store those at `narrow.ranks` in `narrow.type`. */
export const DOMAINS = [
  { type: new arrow.Bool(), values: [false, true] },
  { type: new arrow.Int8(), values: [-128, -1, 0, 1, 127] },
  { type: new arrow.Uint32(), values: [0, 1, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1] },
  {
    type: new arrow.Int64(),
    values: [-(2n ** 63n), -5n, 0n, 7n, 2n ** 53n, 2n ** 53n + 1n],
    narrow: { type: new arrow.Int16(), ranks: [1, 2, 3] },
  },
  { type: new arrow.Uint64(), values: [0n, 2n, 2n ** 63n - 1n, 2n ** 63n + 2n, 2n ** 64n - 1n] },
  { type: new arrow.Float16(), values: [-2, -0.5, 0, 1, Number.NaN] },
  { type: new arrow.Float32(), values: [-Infinity, -1.5, 0, 0.25, Infinity, Number.NaN] },
  {
    type: new arrow.Float64(),
    values: [-1e300, -3, -0.1, 0, 4, Infinity, Number.NaN],
    narrow: { type: new arrow.Int32(), ranks: [1, 3, 4] },
  },
  {
    type: new arrow.Decimal(2, 9, 128),
    values: ['-1000', '-0.01', '0', '1.5', '250.55'],
    narrow: { type: new arrow.Decimal(1, 3, 128), ranks: [2, 3] },
  },
  { type: new arrow.Decimal(2, 30, 128), values: ['-1e25', '-0.01', '0', '1e17', '100000000000000000.01', '1e25'] },
  { type: new arrow.DateDay(), values: dates(86_400_000) },
  {
    type: new arrow.TimestampMicrosecond('UTC'),
    values: dates(1000),
    narrow: { type: new arrow.TimestampMillisecond('UTC'), ranks: [0, 1, 3, 4] },
  },
  { type: new arrow.Utf8(), values: ['', 'a', 'aé', 'b', `${LONG}a`, `${LONG}b`, 'é', '\uffff', '😀'] },
  { type: new arrow.Binary(), values: bytes([], [0], [0, 255], [127], [128], [255], [255, 255]) },
  { type: new arrow.FixedSizeBinary(2), values: bytes([0, 0], [0, 255], [128, 0], [255, 255]) },
];

/** Files with the columns "id", the row's number, and "key". `ranks` has each row's place in the domain, or null. */
export function randomFiles({ type, values, narrow }, next) {
  const ranks = [];
  const files = range(4).map((index) => {
    const kind = index === 0 ? 'usual' : ['usual', 'usual', 'narrow', 'absent'][next(4)];
    const stored = (kind === 'narrow' && narrow) || { type, ranks: range(values.length) };
    const own = range(1 + next(12)).map(() =>
      kind === 'absent' || next(5) === 0 ? null : stored.ranks[next(stored.ranks.length)],
    );
    if (next(2) === 0) own.sort((a, b) => (a ?? -1) - (b ?? -1));
    const id = range(own.length, ranks.length);
    ranks.push(...own);
    const key = own.map((rank) => values[rank] ?? null);
    const table = kind === 'absent' ? toTable({ id }) : toTable({ id, key }, { types: { key: stored.type } });
    return fromArrow(table, (builder) => builder.setMaxRowGroupSize(1 + next(4)));
  });
  return { files, ranks };
}

function withBounds(type, data, statistics, edit) {
  const unsigned = type === 'UINT_64' && {
    schema: [
      { name: 'root', num_children: 1 },
      { name: 'key', type: 'INT64', converted_type: type, repetition_type: 'REQUIRED' },
    ],
  };
  return editFooter(parquet({ key: [unsigned ? undefined : type, data] }, unsigned || {}), (footer) => {
    firstChunks(footer)[0].field_12 = statistics;
    edit?.(footer);
  });
}

const bounds = (min, max) => ({ field_5: max, field_6: min });
const oldBounds = (min, max) => ({ field_1: max, field_2: min });
const text = (value) => new TextEncoder().encode(value);
const UNSIGNED = [2n, 2n ** 63n + 2n];
const SIGNED_ORDER = UNSIGNED.toReversed().map((value) => plain(BigUint64Array, value));
const [FOUR, NAN] = [4, Number.NaN].map((value) => plain(Float64Array, value));

/** Files whose statistics would mislead, each with a key that it holds once. */
export const DOUBTFUL = [
  ['a row group whose bounds leave out its NaN', withBounds('DOUBLE', [4, Number.NaN], bounds(FOUR, FOUR)), Number.NaN],
  ['a row group whose bounds are NaN', withBounds('DOUBLE', [Number.NaN, 4], bounds(NAN, NAN)), 4],
  ['unsigned integers bounded in signed order', withBounds('UINT_64', UNSIGNED, bounds(...SIGNED_ORDER)), 2n],
  ['unsigned integers with the older bounds', withBounds('UINT_64', UNSIGNED, oldBounds(...SIGNED_ORDER)), 2n],
  [
    'text whose bounds are truncated',
    withBounds('STRING', ['apple', 'melon'], bounds(text('ap'), text('me'))),
    'melon',
  ],
  ['text bounded in signed order', withBounds('STRING', ['a', 'aé', 'ab'], oldBounds(text('a'), text('ab'))), 'aé'],
  [
    'floats that Polars bounded without the page that has a NaN',
    withBounds('DOUBLE', [1, Number.NaN, 4], bounds(FOUR, FOUR), (footer) =>
      Object.assign(footer, { field_6: text('Polars') }),
    ),
    1,
  ],
  ['bounds of the wrong width', withBounds('DOUBLE', [1, 9], bounds(text('a'), text('b'))), 9],
  [
    'bounds in an unknown order',
    withBounds('DOUBLE', [1, 4], bounds(FOUR, FOUR), (footer) => Object.assign(footer, { field_7: [{ field_9: {} }] })),
    1,
  ],
];
