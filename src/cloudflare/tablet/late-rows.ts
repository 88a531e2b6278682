// The rows of a write that comes late, or comes again, which still belong on a tablet.

import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { decodeBlock, encodeBlocks } from '../protocol/blocks.js';
import { Splitter } from '../protocol/layout.js';
import type { Block, Ranging, Removal } from '../protocol/messages.js';
import { openRemover, removeRows } from './remover.js';

/** The rows of `blocks` that did not belong to any of the base tablets `sources`. */
export function withoutSources(outer: Scope, blocks: readonly Block[], origin: Ranging, sources: number[]): Block[] {
  const splitter = new Splitter(origin);
  const scope = outer.child();
  return blocks.flatMap(({ bytes }) => {
    const parts = splitter.split(scope, decodeBlock(scope, bytes)).filter(({ tablet }) => !sources.includes(tablet));
    const missing = encodeBlocks(
      scope,
      parts.map(({ rows }) => rows),
    );
    scope.close();
    return missing;
  });
}

/** The rows of `blocks` that a delete or an upsert would have left. */
export function* withoutRemoved(scope: Scope, blocks: readonly Block[], removal: Removal): Work<Block[]> {
  const remover = yield* openRemover(scope, removal);
  const left: Block[] = [];
  for (const block of blocks) left.push(...((yield* removeRows(scope, block.bytes, remover)) ?? [block]));
  return left;
}
