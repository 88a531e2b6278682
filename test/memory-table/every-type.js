// A table with a column of each physical layout, and nulls at every level.
import * as arrow from 'apache-arrow';
import { toTable } from 'arrow-join';
import { rawVector } from '../support/tables.js';

const field = (name, type) => new arrow.Field(name, type, true);
const dictionary = (values, indices = new arrow.Int8()) => new arrow.Dictionary(values, indices);

function unionOf(mode, rows, next) {
  const dense = mode === arrow.UnionMode.Dense;
  const typeIds = Int8Array.from({ length: rows }, () => (next(2) ? 3 : 7));
  const counts = { 3: 0, 7: 0 };
  const valueOffsets = Int32Array.from(typeIds, (id) => counts[id]++);
  const child = (id, type, make) =>
    arrow.vectorFromArray(Array.from({ length: dense ? counts[id] : rows }, make), type).data[0];
  return rawVector({
    type: new arrow.Union(mode, [3, 7], [field('n', new arrow.Int32()), field('s', new arrow.Utf8())]),
    length: rows,
    typeIds,
    valueOffsets,
    children: [child(3, new arrow.Int32(), () => next(99)), child(7, new arrow.Utf8(), () => `u${next(99)}`)],
  });
}

/** `rows` random rows. `words` is how many different strings its dictionaries draw on. */
export function everyType(rows, next, words = 20) {
  const maybe = (make) => () => (next(5) === 0 ? null : make());
  const text = () => 'é'.repeat(next(3)) + 'x'.repeat(next(18));
  const word = () => `w${next(words)}`;
  const list = (make, length) => () => Array.from({ length: length ?? next(4) }, maybe(make));
  const entry = new arrow.Struct([new arrow.Field('key', new arrow.Utf8()), field('value', new arrow.Int16())]);
  const columns = {
    none: [new arrow.Null(), () => null],
    flag: [new arrow.Bool(), () => next(2) === 1],
    tiny: [new arrow.Int8(), () => next(100)],
    big: [new arrow.Int64(), () => BigInt(next(1e9)) << 30n],
    real: [new arrow.Float64(), () => next(1000) / 8],
    money: [new arrow.Decimal(2, 20), () => `${next(1000)}.25`],
    when: [new arrow.TimestampMillisecond('UTC'), () => new Date(next(1e9))],
    three: [new arrow.FixedSizeBinary(3), () => Uint8Array.of(next(256), 1, 2)],
    text: [new arrow.Utf8(), text],
    large: [new arrow.LargeUtf8(), text],
    view: [new arrow.Utf8View(), text],
    list: [new arrow.List(field('item', new arrow.Utf8())), list(text)],
    largeList: [new arrow.LargeList(field('item', new arrow.Bool())), list(() => next(2) === 1)],
    pair: [new arrow.FixedSizeList(2, field('item', new arrow.Int16())), list(() => next(99), 2)],
    map: [new arrow.Map_(new arrow.Field('entries', entry)), () => ({ [word()]: next(9) })],
    struct: [
      new arrow.Struct([field('a', new arrow.Bool()), field('b', dictionary(new arrow.Utf8()))]),
      () => ({ a: maybe(() => true)(), b: maybe(word)() }),
    ],
    word: [dictionary(new arrow.Utf8()), word],
    wide: [dictionary(new arrow.Float64(), new arrow.Int64()), () => next(words)],
    words: [new arrow.List(field('item', dictionary(new arrow.Utf8View(), new arrow.Uint16()))), list(word)],
    nested: [dictionary(new arrow.List(field('item', dictionary(new arrow.Utf8())))), list(word)],
  };
  const entries = Object.entries(columns);
  const values = entries.map(([name, [, make]]) => [name, Array.from({ length: rows }, maybe(make))]);
  const unions = {
    dense: unionOf(arrow.UnionMode.Dense, rows, next),
    sparse: unionOf(arrow.UnionMode.Sparse, rows, next),
  };
  const types = Object.fromEntries(entries.map(([name, [type]]) => [name, type]));
  return toTable({ ...Object.fromEntries(values), ...unions }, { types });
}
