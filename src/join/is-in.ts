import type { Data } from 'apache-arrow/data';
import { Bool } from 'apache-arrow/type';
import { Vector } from 'apache-arrow/vector';
import { codeIndices } from '../arrow/cast.js';
import type { Chunked } from '../arrow/chunked.js';
import type { TableLike } from '../arrow/input.js';
import { Resident } from '../arrow/resident.js';
import { flatShape } from '../arrow/shape.js';
import { store } from '../arrow/store.js';
import { takeBits } from '../arrow/take.js';
import { familyOf } from '../arrow/types.js';
import { mayBeNull } from '../keys/layout.js';
import { chunkBounds, loadChunk, openSide } from '../keys/side.js';
import type { Limits } from '../limits.js';
import { bitmapBytes, type Ptr, type Scope } from '../wasm/scope.js';
import { forEach, type Work } from '../wasm/work.js';
import { JoinCall } from './call.js';
import { keySources } from './input.js';
import type { JoinIndex } from './join-index.js';
import { type JoinOptions, KEY_RULES } from './options.js';

/** A bitmap of the rows with no null in any key, or 0 if that is all of them. */
function* presentKeys(scope: Scope, keys: readonly Chunked[]): Work<Ptr> {
  const nullable = keys.filter(mayBeNull);
  if (nullable.length === 0) return 0;
  const side = yield* openSide(scope, nullable);
  const allNull = nullable.some(({ type }) => familyOf(type) === 'null');
  const present = scope.filled(bitmapBytes(side.rows), allNull ? 0 : 0xff);
  yield* forEach(scope, allNull ? 0 : side.chunks, function* (scratch, chunk) {
    const [start, rows] = chunkBounds(side, chunk);
    for (const column of side.columns) {
      const values = yield* loadChunk(scratch, side, column, chunk);
      const entries = column.entries?.validity;
      const bits = entries ? yield* takeBits(scratch, entries, codeIndices(scratch, values)) : values.validity;
      if (bits) scope.kernels.andBits(present + bitmapBytes(start), bits, 0, rows);
    }
    yield rows;
  });
  return present;
}

function* findMembers(scope: Scope, call: JoinCall, table: TableLike): Work<Data> {
  const [left, right] = yield* call.readInputs(scope, table);
  const rows = left.numRows;
  scope.budget.addRows(rows);
  const [{ ids }] = yield* call.pair(scope, left, right, { ...call.options, how: 'semi' });
  const result = new Resident(flatShape('isIn', new Bool()));
  result.length = rows;
  result.values = yield* takeBits(scope, 0, { ptr: ids, rows, padded: true });
  if (!call.options.nullsEqual) result.validity = yield* presentKeys(scope, keySources(scope, left));
  return store(scope, result);
}

/** For each row of `table`, whether its key is in `set`. A null key gives null, unless `nullsEqual`. */
export function isIn(
  table: TableLike,
  set: TableLike | JoinIndex,
  options: Pick<JoinOptions, 'on' | 'leftOn' | 'rightOn' | 'nullsEqual'> & Limits,
): Vector<Bool> {
  const call = new JoinCall('isIn', set, options, KEY_RULES);
  return new Vector([call.run((scope) => findMembers(scope, call, table)) as Data<Bool>]);
}
