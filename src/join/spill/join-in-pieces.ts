// Joins a right side that partitioning cannot make small enough, because too many of its rows have one key.
//
// Each piece of the right that fits in memory gives its matches with all of the left. The left rows that no piece has
// matched so far are kept as they dwindle, so that what a left, full, semi or anti join owes them is settled at the end.

import { findColumn } from '../../base/names.js';
import { FrameBuffer } from '../../column/concat.js';
import type { Sink } from '../../column/frame.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { SpillArea } from '../../spill/area.js';
import { Partitioning } from '../../spill/partitioning.js';
import { Partitions } from '../../spill/partitions.js';
import { type JoinOptions, keepsRight } from '../options.js';
import { allowanceOf, type HashJoin, type JoinInput, MemorySide, memoryToBuild } from './memory-side.js';

export function* joinInPieces(
  outer: Scope,
  area: SpillArea,
  left: JoinInput,
  right: JoinInput,
  join: HashJoin,
  sink: Sink,
): Work<void> {
  const scope = outer.step();
  const { names, options } = join;
  const { how = 'inner', nullsEqual = false } = options;
  const allowance = allowanceOf(scope, area);
  area.promise(scope, allowance);
  const leftKeys = names.left.map((name) => findColumn(left.fields, name, 'the left side'));
  const as = (kind: JoinOptions['how']): HashJoin => ({ names, options: { ...options, how: kind } });
  const piece = new FrameBuffer(scope, right.fields);
  const inner = scope.step();
  let unmatched = left;
  let stored: Partitions | undefined;

  function* joinPiece(): Work<void> {
    const side = new MemorySide(inner, yield* piece.frame());
    if (how === 'semi') yield* side.join(inner, unmatched, join, sink);
    else if (how !== 'anti') yield* side.join(inner, left, as(keepsRight(options) ? 'right' : 'inner'), sink);
    if (how !== 'inner' && how !== 'right') {
      const rest = new Partitions(scope, area, left.fields, leftKeys, new Partitioning(leftKeys, true, allowance / 2));
      yield* side.join(inner, unmatched, { names, options: { how: 'anti', nullsEqual } }, (scratch, frame) =>
        rest.add(scratch, frame),
      );
      yield* rest.writeAll();
      for (const partition of stored?.all ?? []) yield* partition.remove();
      stored = rest;
      unmatched = {
        fields: left.fields,
        *feed(next) {
          for (const partition of rest.all) yield* partition.read(inner, next);
        },
      };
    }
    inner.close();
    piece.clear();
  }

  yield* right.feed(function* (_, frame) {
    yield* piece.append(frame);
    if (memoryToBuild(piece.rows, piece.bytes) > allowance / 2) yield* joinPiece();
  });
  if (piece.rows > 0) yield* joinPiece();
  // Against no rows, the join pads them or keeps them, as its kind says.
  if (how !== 'inner' && how !== 'right' && how !== 'semi')
    yield* new MemorySide(inner, yield* piece.frame()).join(inner, unmatched, join, sink);
  for (const partition of stored?.all ?? []) yield* partition.remove();
  scope.close();
}
