// Types as people write them: an Arrow DataType, or a short name for one.
import { Field } from 'apache-arrow/schema';
import {
  Binary,
  Bool,
  type DataType,
  DateDay,
  Decimal,
  FixedSizeBinary,
  TimestampMillisecond,
  Utf8,
} from 'apache-arrow/type';
import { fail, show } from '../base/errors.js';
import { adoptType, floatType, intType } from './traits.js';
import { UUID_BYTES, uuidMetadata } from './uuid.js';

/**
 * An Arrow type, or the name of one. 'date' is Date32, 'timestamp' is milliseconds in UTC, 'uuid' is 16 bytes marked
 * as `arrow.uuid`, and a decimal is written with its precision and then its scale.
 */
export type TypeLike =
  | DataType
  | 'bool'
  | `${'int' | 'uint'}${8 | 16 | 32 | 64}`
  | `float${16 | 32 | 64}`
  | 'text'
  | 'bytes'
  | 'date'
  | 'timestamp'
  | 'uuid'
  | `decimal(${number},${number})`;

/** The most digits in a decimal of 128 bits, and in one of 256. */
const DECIMAL_128_DIGITS = 38;
const DECIMAL_256_DIGITS = 76;

function typeNamed(name: string): DataType | undefined {
  switch (name) {
    case 'bool':
      return new Bool();
    case 'text':
      return new Utf8();
    case 'bytes':
      return new Binary();
    case 'date':
      return new DateDay();
    case 'timestamp':
      return new TimestampMillisecond('UTC');
    case 'uuid':
      return new FixedSizeBinary(UUID_BYTES);
  }
  const integer = /^(u?)int(8|16|32|64)$/.exec(name);
  if (integer) return intType(!integer[1], Number(integer[2]));
  const float = /^float(16|32|64)$/.exec(name);
  if (float) return floatType(Number(float[1]) / 8);
  const [, precision, scale] = (/^decimal\((\d+), ?(\d+)\)$/.exec(name) ?? []).map(Number);
  if (!(precision >= 1 && precision <= DECIMAL_256_DIGITS && scale <= precision)) return undefined;
  return new Decimal(scale, precision, precision <= DECIMAL_128_DIGITS ? 128 : 256);
}

/** Checks a type or a type's name, and gives the type, of the peer's classes. `what` names its owner, to start a sentence. */
export function readType(like: TypeLike, what: string): DataType {
  if (typeof like !== 'string') return adoptType(like, () => what);
  return (
    typeNamed(like) ??
    fail(
      'INVALID_ARGUMENT',
      `${what} needs an Arrow type or the name of one, not ${show(like)}. The names are bool, int8 to int64, ` +
        'uint8 to uint64, float16 to float64, text, bytes, date, timestamp, uuid and decimal(precision,scale), ' +
        `with a precision of 1 to ${DECIMAL_256_DIGITS} and a scale no larger.`,
    )
  );
}

/** A nullable field of a type or a type's name. Unlike a bare type, it can say that its bytes are UUIDs. */
export function readField(name: string, like: TypeLike): Field {
  const type = readType(like, `Column ${show(name)}`);
  return new Field(name, type, true, like === 'uuid' ? uuidMetadata() : undefined);
}

/** The fields that a `types` option asks for, by name. */
export function readFields(types: Readonly<Record<string, TypeLike>>): Map<string, Field> {
  return new Map(Object.entries(types).map(([name, like]) => [name, readField(name, like)]));
}
