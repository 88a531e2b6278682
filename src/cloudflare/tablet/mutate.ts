// A tablet's side of a delete or an upsert.
//
// Each block that loses rows is written again without them, hidden. The last step shows those blocks and the upsert's
// rows, and hides the old ones, so a read sees the tablet either wholly before or wholly after.

import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { Mutation } from '../protocol/messages.js';
import type { BlockStore } from '../storage/block-store.js';
import { mayPass } from '../storage/bounds.js';
import { openRemover, removeRows } from './remover.js';

/** The blocks that one step reads, so that no call runs for long. */
const STEP_BLOCKS = 32;

/** How far a mutation has come on a tablet. */
export interface MutationProgress {
  readonly number: number;
  /** The committed rows that it has removed. */
  readonly removed: number;
  /** The last block that it has been through, until it has finished. */
  readonly after?: number;
}

/** Takes a mutation one step further. The caller runs it in a transaction, and lets no write in between steps. */
export function* mutateStep(
  scope: Scope,
  store: BlockStore,
  { number, removal, blocks }: Mutation,
  { removed, after = 0 }: MutationProgress,
): Work<MutationProgress> {
  const label = `mutation ${number}`;
  const remover = yield* openRemover(scope, removal);
  const scratch = scope.child();
  for (let entry = store.after(after), read = 0; entry; entry = store.after(after)) {
    if (read === STEP_BLOCKS) return { number, removed, after };
    after = entry.id;
    const bounds = store.bounds(entry);
    if (entry.attempt === label || !mayPass(bounds ?? [], remover.tests)) continue;
    read++;
    const bytes = store.read(scratch, entry);
    const left = yield* removeRows(scratch, bytes, remover);
    scratch.close();
    if (!left) {
      if (!bounds) store.addBounds(entry.id, bytes);
      continue;
    }
    // An unfinished insert's rows come before this mutation too. No read is using them.
    for (const block of left) store.add(block, entry.attempt ?? label);
    if (entry.attempt) store.remove(entry);
    else {
      store.markReplaced(entry, number);
      removed += left.reduce((rows, block) => rows - block.rows, entry.rows);
    }
  }
  for (const block of blocks) store.add(block, label);
  store.hideReplaced(number);
  store.commit(label);
  return { number, removed };
}
