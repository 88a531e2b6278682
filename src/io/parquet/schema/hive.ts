// Hive folders: a file under `year=2024/` has a column "year" that holds 2024.
import { Type } from 'apache-arrow/enum';
import { type DataType, Int32, Int64, Utf8 } from 'apache-arrow/type';
import { type Scalar, toScalar } from '../../../column/plain/scalars.js';
import { percentDecode } from '../../sources/http.js';

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';
/** With no leading zeros, which a number would lose. */
const WHOLE_NUMBER = /^(0|-?[1-9]\d{0,18})$/;

/** The values that the folders of `path` give, by column. */
export function folderValues(path: string): Map<string, string | null> {
  const values = new Map<string, string | null>();
  for (const folder of path.split(/[/\\]/).slice(0, -1)) {
    const sign = folder.indexOf('=');
    const value = folder.slice(sign + 1);
    if (sign > 0) values.set(percentDecode(folder.slice(0, sign)), value === NULL_FOLDER ? null : percentDecode(value));
  }
  return values;
}

/** A folder's value as a scalar of `type`, or undefined unless it converts exactly. */
export function folderScalar(text: string | null, type: DataType): Scalar | undefined {
  if (text === null) return null;
  switch (type.typeId) {
    case Type.Int:
      return /^-?\d+$/.test(text) ? toScalar(BigInt(text), type) : undefined;
    case Type.Float:
      return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? toScalar(Number(text), type) : undefined;
    case Type.Bool:
      return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
    default:
      return toScalar(text, type);
  }
}

/** The type of a column that only folders give: an integer if that loses nothing, and otherwise text. */
export function folderType(values: readonly (string | null)[]): DataType {
  const texts = values.filter((value) => value !== null);
  const whole = texts.length > 0 && texts.every((text) => WHOLE_NUMBER.test(text));
  const holdsAll = (type: DataType): boolean => whole && texts.every((text) => folderScalar(text, type) !== undefined);
  return [new Int32(), new Int64()].find(holdsAll) ?? new Utf8();
}
