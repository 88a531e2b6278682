// Reads JSON and JSON Lines as a table.
import { toTable } from 'arrow-join';

/** Keeps the digits of a whole number that a double would round, since it is probably a key. */
function keepDigits(_, value, context) {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  if (!context) throw new RangeError('It has whole numbers that this browser would round. Write them in quotes.');
  return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

function parseJson(text, what) {
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
  } catch (error) {
    throw error instanceof SyntaxError
      ? new Error(`${what} is not valid JSON: ${error.message.replace(/\s+/g, ' ')}.`)
      : error;
  }
}

const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** The rows of a JSON list, of an object that holds one such list, or of one object on each line. */
function jsonRows(text) {
  if (/^\s*\{.*\}\s*[\r\n]\s*\{/.test(text)) {
    return text.split(/\r\n?|\n/).flatMap((line, i) => (line.trim() ? [parseJson(line, `Line ${i + 1}`)] : []));
  }
  const value = parseJson(text, 'It');
  if (!isRecord(value)) return value;
  const lists = Object.values(value).filter((list) => Array.isArray(list) && isRecord(list[0]));
  return lists.length === 1 ? lists[0] : [value];
}

const isWhole = (value) => typeof value === 'bigint' || Number.isSafeInteger(value);
const fitsInt64 = (value) => isWhole(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value);

/** A column's values as one kind. As in a CSV, whole numbers are Int64, and a mix of kinds is text. */
function ofOneKind(values) {
  const present = values.filter((value) => value !== null);
  const convert = (each) => values.map((value) => (value === null ? null : each(value)));
  if (present.every(fitsInt64)) return convert(BigInt);
  const kinds = new Set(present.map((value) => typeof value));
  return kinds.has('object') || (kinds.size === 1 && !kinds.has('bigint')) ? values : convert(String);
}

function columnsOf(rows) {
  const names = new Set(rows.flatMap(Object.keys));
  const column = (name) => ofOneKind(rows.map((row) => (Object.hasOwn(row, name) ? row[name] : null)));
  return Object.fromEntries(Array.from(names, (name) => [name, column(name)]));
}

export async function readJson(file, { signal, encoding }) {
  const rows = jsonRows(new TextDecoder(encoding, { fatal: true }).decode(await file.arrayBuffer()));
  if (!Array.isArray(rows) || !rows.every(isRecord)) {
    throw new Error('It must hold a list of objects, or one object on each line.');
  }
  return toTable(columnsOf(rows), { signal });
}
