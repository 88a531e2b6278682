// The stored form of a RangeRouter. docs/routing.md describes it.
import { Type } from 'apache-arrow/enum';
import type { DataType } from 'apache-arrow/type';
import { fail, show } from '../base/errors.js';
import { plainValue } from '../column/plain/plain-value.js';
import { compareScalars, type Scalar, toScalar } from '../column/plain/scalars.js';
import type { Key } from '../keys/order.js';
import { fromBase64, toBase64 } from '../runtime/base64.js';
import { type AnyType, adoptType, familyOf, numericOf } from '../types/traits.js';
import { checkRanges } from './key-space.js';

const VERSION = 1;

/** What is stored of each type, besides its name. */
const PARAMETERS: Readonly<Record<string, readonly (keyof AnyType)[]>> = {
  Null: [],
  Bool: [],
  Int: ['isSigned', 'bitWidth'],
  Float: ['precision'],
  Decimal: ['scale', 'precision', 'bitWidth'],
  Date: ['unit'],
  Time: ['unit', 'bitWidth'],
  Timestamp: ['unit', 'timezone'],
  Duration: ['unit'],
  Utf8: [],
  LargeUtf8: [],
  Utf8View: [],
  Binary: [],
  LargeBinary: [],
  BinaryView: [],
  FixedSizeBinary: ['byteWidth'],
};
const INTEGER = /^-?\d{1,78}$/;

function damaged(problem: string): never {
  return fail('BAD_DATA', `This is not the JSON of a RangeRouter: ${problem}.`);
}

function writeType(type: DataType): object {
  const name = Type[type.typeId];
  return { name, ...Object.fromEntries(PARAMETERS[name].map((key) => [key, (type as AnyType)[key] ?? null])) };
}

function readType(json: unknown, index: number): DataType {
  const stored = (json ?? {}) as Record<string, unknown>;
  const { name } = stored;
  if (typeof name !== 'string' || !Object.hasOwn(PARAMETERS, name)) damaged(`type ${index} is named ${show(name)}`);
  const type: Record<string, unknown> = { typeId: Type[name as keyof typeof Type] };
  for (const key of PARAMETERS[name] as string[]) {
    const value = stored[key];
    const isZone = value === null || typeof value === 'string';
    const fits =
      key === 'timezone' ? isZone : key === 'isSigned' ? typeof value === 'boolean' : Number.isInteger(value);
    type[key] = fits ? value : damaged(`the ${key} of type ${index} is ${show(value)}`);
  }
  return adoptType(type as unknown as DataType, () => `Type ${index} in the JSON of a RangeRouter`);
}

function writeValue(value: Scalar, type: DataType): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : String(value);
  if (!(value instanceof Uint8Array)) return value;
  // Text that is not valid UTF-8 would not come back from a string.
  const text = familyOf(type) === 'text' ? plainValue(value, type) : null;
  if (compareScalars(toScalar(text, type) ?? null, value) === 0) return text;
  return { base64: toBase64(value) };
}

function readBytes(base64: string, type: DataType): Uint8Array | undefined {
  const bytes = fromBase64(base64);
  return ((type as AnyType).byteWidth ?? bytes?.length) === bytes?.length ? bytes : undefined;
}

function readValue(json: unknown, type: DataType): Scalar | undefined {
  const family = familyOf(type);
  if (json === undefined) return undefined;
  if (json === null || family === 'null' || family === 'bool') return toScalar(json, type);
  if (family === 'text' || family === 'bytes') {
    const { base64 } = json as { base64?: unknown };
    return typeof base64 === 'string'
      ? readBytes(base64, type)
      : typeof json === 'string'
        ? toScalar(json, type)
        : undefined;
  }
  const { float, signed, width } = numericOf(type);
  if (float) return toScalar(['NaN', 'Infinity', '-Infinity'].includes(json as string) ? Number(json) : json, type);
  if (typeof json !== 'string' || !INTEGER.test(json)) return undefined;
  const units = BigInt(json);
  return (signed ? BigInt.asIntN : BigInt.asUintN)(width * 8, units) === units ? units : undefined;
}

/** Types and boundaries as a value that survives `JSON.stringify`. */
export function writeRanges(types: readonly DataType[], keys: readonly Key[]): unknown {
  const boundaries = keys.map((key) => key.map((value, i) => writeValue(value, types[i])));
  return { version: VERSION, types: types.map(writeType), boundaries };
}

/** Reads what {@link writeRanges} made. The caller checks the boundaries' order. */
export function readRanges(json: unknown): { types: DataType[]; keys: Key[] } {
  if (typeof json !== 'object' || json === null) damaged(`it is ${show(json)}, and not a parsed object`);
  const { version, types: storedTypes, boundaries } = json as Record<string, unknown>;
  if (typeof version !== 'number') damaged('it has no version');
  if (version !== VERSION) {
    fail(
      'BAD_DATA',
      `These ranges have format version ${version}, and this release reads ${VERSION}. Upgrade arrow-join.`,
    );
  }
  if (!Array.isArray(storedTypes) || !Array.isArray(boundaries)) damaged('it lacks its types or its boundaries');
  checkRanges(storedTypes.length, boundaries.length + 1);
  const types = Array.from(storedTypes, readType);
  const keys = Array.from(boundaries, (key: unknown, index) => {
    if (!Array.isArray(key) || key.length !== types.length) damaged(`boundary ${index} is not ${types.length} values`);
    return types.map((type, i) => {
      const value = readValue(key[i], type);
      return value === undefined ? damaged(`boundary ${index} has ${show(key[i])} as a ${type}`) : value;
    });
  });
  return { types, keys };
}
