// A plain model of key order, which owes nothing to the code under test.
import * as arrow from 'apache-arrow';
import { rawVector, unitsVector } from '../support/tables.js';

/** Orders numbers and bigints by value with NaN last, strings by their UTF-8 bytes, and null first. */
export function compare(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  if (typeof a === 'string' || a instanceof Uint8Array) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : a > b ? 1 : Number.isNaN(a) - Number.isNaN(b);
}

export function compareRows(a, b) {
  return a.reduce((order, value, i) => order || compare(value, b[i]), 0);
}

export function ascending(keys) {
  return keys.toSorted(compareRows).filter((key, i, all) => i === 0 || compareRows(all[i - 1], key) !== 0);
}

export function rangesOf(keys, boundaries) {
  return keys.map((key) => boundaries.filter((boundary) => compareRows(boundary, key) <= 0).length);
}

function integers(type, bits, signed, plain = (value) => value, limit = 2n ** BigInt(bits - signed)) {
  const [least, greatest] = [signed ? -limit : 0n, limit - 1n];
  const hold = (value) => (value < least ? least : value > greatest ? greatest : value);
  return {
    type,
    plain,
    draw(next, spread) {
      if (spread === 0) return hold(BigInt(next(9) - 4));
      if (next(8) === 0) return hold([least, greatest, least + 1n, greatest - 1n][next(4)]);
      let value = 0n;
      for (let i = 0; i < bits; i += 32) value = (value << 32n) + BigInt(next(2 ** 32));
      return hold(((value % (greatest - least + 1n)) + least) >> BigInt(spread === 1 ? bits / 2 : 0));
    },
    around: (value) => [hold(value - 1n), hold(value + 1n)],
    vector: (values) => unitsVector(type, values),
  };
}

function floats(type, Values, Bits) {
  const special = [0, -0, NaN, Infinity, -Infinity, 1, -1, 2 ** -149, -(2 ** -149)];
  const step = (value, by) => new Values(new Bits(Values.of(value).buffer).map((bits) => bits + by).buffer)[0];
  const one = Bits === Int32Array ? 1 : 1n;
  return {
    type,
    plain: (value) => value,
    draw: (next, spread) => (spread === 0 || next(4) === 0 ? special[next(9)] : (next(2000) - 1000) / 8),
    around: (value) => [step(value, one), step(value, -one), -value],
    vector: (values) => arrow.vectorFromArray(values, type),
  };
}

// U+FF5E is above U+1F600 in UTF-16 and below it in UTF-8.
const PIECES = ['a', 'b', '\0', '\x7f', 'é', '\uff5e', '😀', 'abcdefg', 'https://example.org/a/long/shared/prefix/'];

function texts(type, encode = (text) => text) {
  return {
    type,
    plain: encode,
    draw: (next, spread) =>
      (spread === 2 ? PIECES[8] : '') + Array.from({ length: next(2 + 3 * spread) }, () => PIECES[next(9)]).join(''),
    around: (text) => [
      `${text}\0`,
      `${text}😀`,
      [...text].slice(0, -1).join(''),
      text.replace('o', 'p'),
      text.replace('p', 'o'),
    ],
    vector: (values) =>
      arrow.vectorFromArray(
        values.map((text) => (text === null ? null : encode(text))),
        type,
      ),
  };
}

const decimal = (bits, digits) =>
  integers(new arrow.Decimal(0, digits, bits), bits, true, String, 10n ** BigInt(digits) - 1n);

/** For each key type: how to draw a value, its neighbours, its plain form, and a Vector of values. */
export const KINDS = [
  ...[8, 16, 32, 64].flatMap((bits) => [
    integers(new arrow.Int(true, bits), bits, true),
    integers(new arrow.Int(false, bits), bits, false),
  ]),
  decimal(32, 9),
  decimal(64, 18),
  decimal(128, 38),
  decimal(256, 76),
  integers(new arrow.DateDay(), 32, true),
  integers(new arrow.TimestampNanosecond('UTC'), 64, true),
  integers(new arrow.TimeMillisecond(), 32, true),
  integers(new arrow.DurationSecond(), 64, true),
  floats(new arrow.Float64(), Float64Array, BigInt64Array),
  floats(new arrow.Float32(), Float32Array, Int32Array),
  texts(new arrow.Utf8()),
  texts(new arrow.LargeUtf8()),
  texts(new arrow.Utf8View()),
  texts(new arrow.Binary(), (text) => new TextEncoder().encode(text)),
  {
    type: new arrow.FixedSizeBinary(9),
    plain: (value) => value,
    draw: (next) => Uint8Array.from({ length: 9 }, (_, i) => (i % 4 === 0 ? [0, 127, 255][next(3)] : 7)),
    around: (value) => [value.with(8, value[8] + 1), value.with(8, value[8] - 1)],
    vector: (values) => arrow.vectorFromArray(values, new arrow.FixedSizeBinary(9)),
  },
  {
    type: new arrow.Bool(),
    plain: (value) => value,
    draw: (next) => next(2) === 1,
    around: (value) => [!value],
    vector: (values) => arrow.vectorFromArray(values, new arrow.Bool()),
  },
];

/** The same values as a dictionary in reverse order. Half its nulls are null codes, and half are null entries. */
export function encoded(kind, values) {
  const codes = values.map((value, i) => (value === null && i % 2 ? null : BigInt(values.length - 1 - i)));
  const [{ values: data, nullBitmap }] = unitsVector(new arrow.Int32(), codes).data;
  const type = new arrow.Dictionary(kind.type, new arrow.Int32());
  return rawVector({ type, length: values.length, data, nullBitmap, dictionary: kind.vector(values.toReversed()) });
}
