import type { RecordBatch } from 'apache-arrow/recordbatch';
import { Budget } from '../../base/budget.js';
import type { ArrowJoinError } from '../../base/errors.js';
import { Decoder } from '../../io/ipc/decoder.js';
import { Repacker } from '../../io/ipc/repacker.js';
import { inputOf } from '../../memory-table/input.js';
import { BLOCK_BYTES } from '../protocol/blocks.js';
import type { Call } from '../protocol/call.js';
import { type Lanes, readIndex } from './read-index.js';
import type { ReadPlan } from './read-plan.js';
import type { TableLink } from './table-link.js';

/** A read that has begun: its plan, its first block unless it has none, and the rest. */
interface OpenRead<Plan> {
  readonly plan: Plan;
  readonly first: IteratorResult<Uint8Array>;
  readonly blocks: AsyncGenerator<Uint8Array>;
}

/**
 * Plans a read of the first of `links`, and waits for its first block. A handle that was kept may plan on an index that
 * has since been dropped, in any of those tables. Then it plans again.
 */
export async function openRead<Plan extends Pick<ReadPlan, 'index' | 'reader'>>(
  call: Call,
  links: readonly TableLink[],
  makePlan: (call: Call) => Promise<Plan>,
  lanes: Lanes,
): Promise<OpenRead<Plan>> {
  for (;;) {
    call.budget.check();
    const versions = links.map(({ layout }) => layout.version);
    const plan = await makePlan(call);
    const blocks = readIndex(call, links[0], plan.index, plan.reader, lanes);
    try {
      return { plan, first: await blocks.next(), blocks };
    } catch (error) {
      if ((error as ArrowJoinError)?.code !== 'SOURCE_CHANGED') throw error;
      const layouts = await Promise.all(links.map((link) => link.reload(call)));
      if (layouts.every(({ version }, i) => version === versions[i])) throw error;
    }
  }
}

/** Reads by a plan, and gives the tablets' blocks as batches of one schema. It closes `call` at the end. */
export async function* readBatches(
  call: Call,
  links: readonly TableLink[],
  makePlan: (call: Call) => Promise<ReadPlan>,
  ordered: boolean,
): AsyncGenerator<RecordBatch, void> {
  const { budget } = call;
  try {
    const { plan, first, blocks } = await openRead(call, links, makePlan, { ordered });
    const repacker = new Repacker(budget, { blockRows: Infinity, blockBytes: 2 * BLOCK_BYTES }, 'share');
    const packed = [...repacker.push(inputOf(plan.empty.schema, []))];
    for (let next = first; !next.done; next = await blocks.next()) {
      for (const input of new Decoder(new Budget(call.limits)).read(next.value, true))
        packed.push(...repacker.push(input));
      for (const { batch } of [...packed.splice(0), ...repacker.flush()]) {
        call.output.addRows(batch.numRows);
        yield batch;
        budget.check();
      }
    }
    for (const { batch } of repacker.finish()) yield batch;
  } finally {
    call.close();
  }
}
