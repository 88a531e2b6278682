// Types, values and failures in the words of someone who does not program.
import { DataType, Type } from 'apache-arrow';

const TYPE_WORDS = new Map(
  Object.entries({
    empty: [Type.Null],
    'true or false': [Type.Bool],
    'whole number': [Type.Int],
    number: [Type.Float],
    decimal: [Type.Decimal],
    text: [Type.Utf8, Type.LargeUtf8, Type.Utf8View],
    bytes: [Type.Binary, Type.LargeBinary, Type.BinaryView, Type.FixedSizeBinary],
    date: [Type.Date],
    'time of day': [Type.Time],
    'date and time': [Type.Timestamp],
    duration: [Type.Duration, Type.Interval],
    list: [Type.List, Type.LargeList, Type.FixedSizeList],
    record: [Type.Struct, Type.Map],
  }).flatMap(([word, ids]) => ids.map((id) => [id, word])),
);
/** By Arrow's TimeUnit. */
const UNITS = ['s', 'ms', 'µs', 'ns'];

export const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** The type of a column's values, whether or not they are in a dictionary. */
export const valueType = (type) => (DataType.isDictionary(type) ? type.dictionary : type);

export function typeWords(anyType) {
  const type = valueType(anyType);
  return (TYPE_WORDS.get(type.typeId) ?? 'mixed') + (type.timezone ? ' with a zone' : '');
}

function timeOfDay(value, unit) {
  const digits = `${value}`.padStart(unit * 3 + 1, '0');
  const point = digits.length - unit * 3;
  const clock = new Date(Number(digits.slice(0, point)) * 1000).toJSON()?.slice(11, 19) ?? `${value}`;
  return `${clock}.${digits.slice(point)}`.replace(/\.?0*$/, '');
}

/** A value from `toRows`, which is not null. */
export function valueWords(value, anyType) {
  const type = valueType(anyType);
  if (DataType.isTime(type)) return timeOfDay(value, type.unit);
  if (DataType.isDuration(type)) return `${value} ${UNITS[type.unit]}`;
  if (DataType.isTimestamp(type))
    return value
      .replace('T', ' ')
      .replace(/\.0+(?=Z?$)/, '')
      .replace('Z', ' UTC');
  return typeof value === 'object' ? JSON.stringify(value) : `${value}`;
}

/** Whether reading failed because the text is in another encoding. */
export const isEncodingError = (error) =>
  /encod/i.test(error.message) && (error.code === 'BAD_DATA' || error instanceof TypeError);

/** Why a file cannot be read. The library's messages give the cause first, and then fixes that are for programmers. */
export function whyUnreadable(error, kind) {
  if (isEncodingError(error))
    return 'Its text is not in the encoding that was tried. Choose another, or save it as UTF-8.';
  if (!error.code) return error.message;
  if (error.code === 'LIMIT_EXCEEDED') return 'It is too large to hold in this tab.';
  if (kind === 'CSV') return `${error.message.replace(/\. [A-Z].*/s, '')}. Correct the file and choose it again.`;
  if (kind === 'JSON') {
    const column = /Column (".*?")/.exec(error.message)?.[1];
    return `${column ? `Its column ${column}` : 'One of its columns'} mixes kinds of values, such as lists and text.`;
  }
  return 'It is damaged or cut short, or uses a feature that this page cannot read.';
}

/** Why a join failed, when its keys' types are not the cause. */
export function whyNotJoined(error) {
  if (error.code !== 'LIMIT_EXCEEDED') return error.message;
  return (
    'The result is too large to hold in this tab. When a key repeats in both tables, every pair of its rows is ' +
    'kept, so check that the keys are the right ones, or add another.'
  );
}
