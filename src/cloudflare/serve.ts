// A tablet's side of a scan or a join.
import { decodeBlock, encodeBlocks, scoped, selectColumns } from './blocks.js';
import type { Call } from './call.js';
import type { Output } from './cursor.js';
import { overlapping } from './join-plan.js';
import { Ranger } from './layout.js';
import { findNamespace } from './platform.js';
import type { Read, RemoteSide, Selection } from './protocol.js';
import { type Reader, readIndex } from './read.js';
import { TableLink } from './table-link.js';
import { type Stored, TabletJoin } from './tablet-join.js';

/** The tablets of another table that are read at once. */
const REMOTE_WIDTH = 2;

function* scan(
  { budget }: Call,
  { entries, read }: Stored,
  { columns, within }: Selection,
): Generator<Uint8Array | undefined> {
  const ranger = within && new Ranger(within);
  for (const entry of entries) {
    yield* scoped(budget, () => {
      if (!columns && !ranger) return [read(entry)];
      const block = decodeBlock(budget, read(entry));
      const chosen = columns ? selectColumns(block, columns, 'the table') : block;
      const rows = ranger ? ranger.split(budget, chosen).find(({ tablet }) => tablet === within?.range)?.rows : chosen;
      return encodeBlocks(budget, rows ? [rows] : []).map(({ bytes }) => bytes);
    });
    yield undefined;
  }
}

/** The rows of another table that are within this tablet's range. */
function fetchRange(call: Call, env: object, remote: RemoteSide): AsyncGenerator<Uint8Array> {
  const { columns, within } = remote;
  const link = new TableLink(findNamespace(env, remote.owner), remote.table, remote.layout);
  const overlaps = overlapping(within);
  const reader: Reader = (index, tablet) => (overlaps(index, tablet) ? { columns, within } : undefined);
  return readIndex(call, link, link.layout.index(remote.index), reader, { width: REMOTE_WIDTH });
}

/** The output of a read. */
export async function* serveRead(call: Call, env: object, read: Read, stored: Stored): Output {
  if (!read.join) return yield* scan(call, stored, read);
  if (stored.entries.length === 0) return;
  const { shape, right, remote } = read.join;
  const join = new TabletJoin(call, stored, shape);
  yield* remote ? join.inPieces(right, fetchRange(call, env, remote)) : join.whole(right);
}
