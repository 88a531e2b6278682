// A tablet's side of a scan, a join or a query.

import { Frame, type Sink } from '../../column/frame.js';
import { gatherTable } from '../../column/gather.js';
import { readSource } from '../../column/table/source.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { type Reader, readIndex } from '../client/read-index.js';
import { TableLink } from '../client/table-link.js';
import { selectColumns } from '../protocol/blocks.js';
import type { Call } from '../protocol/call.js';
import { overlapping, Splitter } from '../protocol/layout.js';
import type { Read, RemoteSide, Selection } from '../protocol/messages.js';
import { findNamespace } from '../protocol/platform.js';
import { TabletJoin } from './join.js';
import { serveQuery } from './query.js';
import type { Output, Snapshot } from './snapshot.js';

/** The tablets of another table that are read at once. */
const REMOTE_WIDTH = 2;

/** Hands on the rows of `frame` that are in one range. */
function* keepRange(scope: Scope, frame: Frame, splitter: Splitter, range: number, sink: Sink): Work<void> {
  const part = splitter.split(scope, yield* gatherTable(scope, frame)).find(({ tablet }) => tablet === range);
  if (part) yield* sink(scope, Frame.of(scope, yield* readSource(scope, part.rows)));
}

async function* scan(outer: Scope, snapshot: Snapshot, { columns, within }: Selection): Output {
  if (!columns && !within && !snapshot.isFiltered) return yield* snapshot.stored(outer);
  const splitter = within && new Splitter(within);
  yield* snapshot.each(outer, (scope, frame, sink) => {
    const chosen = columns ? selectColumns(frame, columns) : frame;
    return splitter ? keepRange(scope, chosen, splitter, within.range, sink) : sink(scope, chosen);
  });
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
export function serveRead(call: Call, env: object, read: Read, snapshot: Snapshot): Output {
  return new Context(call.budget).stream(async function* (scope) {
    if (snapshot.entries.length === 0) return;
    if (read.query) return yield* serveQuery(scope, snapshot, read.query);
    if (!read.join) return yield* scan(scope, snapshot, read);
    const { shape, right, remote } = read.join;
    const join = new TabletJoin(scope, snapshot, shape);
    yield* remote ? join.inPieces(right, fetchRange(call, env, remote)) : join.whole(right);
  });
}
