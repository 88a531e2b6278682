// Arrow data whose buffers, lengths or children contradict one another, through every call that takes a table.
import { deepStrictEqual } from 'node:assert';
import * as arrow from 'apache-arrow';
import * as api from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { everyType } from '../../memory-table/every-type.js';
import { KINDS } from '../../support/reference.js';
import { seeded } from '../../support/tables.js';
import { EXTREMES, LIMITS, pick, readBack } from './outcome.js';

const ROWS = 24;
const whole = everyType(ROWS, seeded(1));
const NAMES = whole.schema.names;
const KEYS = ['none', 'flag', 'tiny', 'big', 'real', 'money', 'when', 'three', 'text', 'large', 'view', 'word', 'wide'];
const ids = arrow.makeVector(Int32Array.from({ length: ROWS }, (_, row) => row % 9));
const tables = new Map(NAMES.map((name) => [name, api.toTable({ id: ids, x: whole.getChild(name) })]));
const routers = new Map(KEYS.map((name) => [name, api.RangeRouter.balanced([whole.getChild(name)], 4)]));
const byId = api.RangeRouter.balanced([ids], 3);
const strangers = whole.batches[0].data.children;

const wrong = (next, value) =>
  next(2) ? value + next(9) - 4 : pick(next, next(3) ? EXTREMES : [2 ** 31 - 1, 2 ** 32, 2 ** 53, Infinity]);

function damageBuffer(next, buffer) {
  const way = next(10);
  if (way === 0) return undefined;
  if (way < 3) return buffer.slice(0, next(buffer.length));
  const copy = buffer.slice();
  // A view is four words in an array of bytes.
  const cells = way < 6 && copy instanceof Uint8Array ? new Int32Array(copy.buffer, 0, copy.length >> 2) : copy;
  const at = next(cells.length);
  const value = Math.min(Math.trunc(wrong(next, Number(cells[at] ?? 0))), 2 ** 62);
  cells[at] = typeof cells[0] === 'bigint' ? BigInt(value) : value;
  return copy;
}

/** A copy of `data` with one thing wrong, at any depth. */
function damage(next, data) {
  if (!data) return data;
  if (next(12) === 0) return pick(next, strangers).slice(0, Math.min(data.length, ROWS));
  const parts = {
    offset: data.offset,
    length: data.length,
    nullCount: data._nullCount,
    buffers: [data.valueOffsets, data.values, data.nullBitmap, data.typeIds],
    children: [...data.children],
    dictionary: data.dictionary,
    variadic: [...data.variadicBuffers],
  };
  const edit = (list, change) => {
    const places = [...list.keys()].filter((i) => list[i]?.length > 0);
    const at = pick(next, places);
    if (at !== undefined) list[at] = change(list[at]);
    return list;
  };
  const deeper = (inner) => damage(next, inner);
  const way = next(12);
  if (parts.children.length > 0 && next(2)) {
    if (way === 0) parts.children.pop();
    else if (way === 1) parts.children.push(pick(next, strangers));
    else if (way === 2) edit(parts.children, () => undefined);
    else edit(parts.children, deeper);
  } else if (parts.dictionary && next(2)) {
    parts.dictionary = way === 0 ? undefined : new arrow.Vector(edit([...parts.dictionary.data], deeper));
  } else if (parts.variadic.length > 0 && way < 3) {
    parts.variadic = edit(parts.variadic, (buffer) => damageBuffer(next, buffer)).filter(Boolean);
  } else if (way < 8) edit(parts.buffers, (buffer) => damageBuffer(next, buffer));
  else {
    const name = pick(next, ['offset', 'length', 'length', 'nullCount']);
    parts[name] = wrong(next, parts[name]);
  }
  return new arrow.Data(data.type, ...Object.values(parts));
}

/** `table` as slices, one of which has its column "x" damaged. */
function damagedBatches(next, table) {
  const cuts = pick(next, [[0], [0], [3], [0, 11], [1, 8, 17]]);
  const batches = cuts.map((start, i) => table.batches[0].slice(start, cuts[i + 1] ?? ROWS));
  const { data } = pick(next, batches);
  for (let changes = next(4) ? 1 : 2; changes > 0; changes--) data.children[1] = damage(next, data.children[1]);
  // Mostly the batch agrees with its column's length, so that the lie gets past the first check.
  if (next(4)) {
    data.length = data.children[1].length;
    data.children[0] = data.children[0].clone(undefined, 0, data.length);
  }
  return batches;
}

function joining(call) {
  return ({ next, bad, good, on }) => {
    const options = {
      on,
      how: pick(next, KINDS),
      strategy: pick(next, ['auto', 'hash', 'radix']),
      nullsEqual: next(2) === 0,
      ...LIMITS,
    };
    return next(2) ? call(bad, good, options) : call(good, bad, options);
  };
}

const CALLS = {
  join: joining((...args) => readBack(api.join(...args))),
  joinAsync: joining(async (...args) => readBack(await api.joinAsync(...args))),
  joinIndices: joining(api.joinIndices),
  joinStream: joining(async (left, right, options) =>
    readBack(await api.collect(api.joinStream([left], right, options), LIMITS)),
  ),
  isIn: joining((left, right, { on }) => api.isIn(left, right, { on, ...LIMITS })),
  JoinIndex: joining((left, right, options) =>
    readBack(api.join(left, new api.JoinIndex(right, { on: options.on, ...LIMITS }), options)),
  ),
  toTable: ({ bad }) => readBack(api.toTable(bad)),
  toRows: ({ bad }) => api.toRows(bad),
  cast: ({ next, vector }) => readBack(api.toTable({ x: vector }, { types: { x: pick(next, strangers).type } })),
  vector: ({ vector }) => readBack(api.toTable({ x: vector })),
  collect: async ({ batches }) => readBack(await api.collect(batches, LIMITS)),
  MemoryTable({ next, bad, good }) {
    const table = new api.MemoryTable({ blockRows: pick(next, [5, 100]), maxBytes: LIMITS.maxMemory });
    if (next(2)) table.append(good);
    const before = readBack(table.snapshot());
    try {
      table.append(bad.length === 1 ? bad[0] : bad);
    } catch (error) {
      deepStrictEqual(readBack(table.snapshot()), before);
      throw error;
    }
    readBack(table.snapshot());
  },
  async sendTable({ next, bad, batches }) {
    const chunks = [];
    const options = { blockRows: pick(next, [5, 100]), maxRows: 1000, ...LIMITS };
    for await (const chunk of sendTable(next(2) ? bad : batches.values(), options)) chunks.push(chunk);
    const received = await receiveTable(Buffer.concat(chunks)).catch((cause) => {
      throw new Error(`What was sent is unsound: ${cause.message}`, { cause });
    });
    readBack(received);
  },
  route: ({ name, vector }) => (routers.get(name) ?? byId).route([vector]),
  balanced: ({ vector }) => api.RangeRouter.balanced([vector], 3),
  split({ name, bad, on }) {
    const index = { keys: [on], ranges: on === 'x' ? routers.get(name) : byId };
    for (const { rows } of new api.TabletRouter({ indexes: { index } }).split(bad, LIMITS)) readBack(rows);
  },
};

export function arrowCase(next) {
  const call = pick(next, Object.keys(CALLS));
  const name = pick(next, ['route', 'balanced'].includes(call) ? KEYS : NAMES);
  const good = tables.get(name);
  const batches = damagedBatches(next, good);
  const vector = new arrow.Vector(batches.map(({ data }) => data.children[1]));
  // As columns, the two are cut into chunks at different rows.
  const id = Array.from({ length: Math.min(vector.length, 2 * ROWS) }, (_, row) => row % 9);
  const columns = { id: arrow.makeVector([Int32Array.from(id.slice(0, 5)), Int32Array.from(id.slice(5))]), x: vector };
  const bad = next(4) ? batches : columns;
  const on = KEYS.includes(name) && next(3) ? 'x' : 'id';
  return { label: `${call} of ${name}`, run: () => CALLS[call]({ next, name, good, bad, batches, vector, on }) };
}
