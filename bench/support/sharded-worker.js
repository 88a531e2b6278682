// The Worker of bench/suites/sharded.js. It makes its rows as it inserts them, and sums results as they come.
import { Field, Float64, Int32, Schema } from 'apache-arrow';
import { RangeRouter } from 'arrow-join';
import { ShardedTable } from 'arrow-join/cloudflare';
import { CUSTOMERS, ordersOf, RIGHT_SIDES } from './sharded-rows.js';

export { Tablet } from 'arrow-join/cloudflare';

const BATCH_ROWS = 2 ** 16;
const int32 = new Int32();
const schema = new Schema([new Field('id', int32), new Field('customer', int32), new Field('amount', new Float64())]);

function evenRanges(span, count) {
  const boundaries = Array.from({ length: count - 1 }, (_, i) => [Math.ceil(((i + 1) * span) / count)]);
  return new RangeRouter({ types: [int32], boundaries });
}

async function* batches(rows) {
  for (let start = 0; start < rows; start += BATCH_ROWS)
    yield ordersOf(rows, start, Math.min(rows, start + BATCH_ROWS));
}

async function perform(namespace, { step, rows, tablets }, onStats) {
  const name = `${rows} in ${tablets}`;
  if (step === 'insert') {
    const table = await ShardedTable.create(namespace, name, {
      schema,
      keys: ['id'],
      ranges: evenRanges(rows, tablets),
    });
    return table.insert(batches(rows), { onStats });
  }
  const table = await ShardedTable.open(namespace, name);
  if (step === 'drop') return table.drop();
  if (step === 'split') return table.splitTablet(0);
  if (step === 'index')
    return table.addIndex('customer', { keys: ['customer'], ranges: evenRanges(CUSTOMERS, tablets) });
  let results;
  if (step === 'scan') results = table.scan({ onStats });
  else if (step === 'check') results = table.scan({ index: 'customer' });
  else if (step === 'self') results = table.join(table, { on: 'id', columns: ['amount'], onStats });
  else {
    const { right, options } = RIGHT_SIDES[step](rows);
    results = table.join(right, { ...options, onStats });
  }
  const digest = { rows: 0, amount: 0 };
  for await (const batch of results) {
    digest.rows += batch.numRows;
    for (const amount of batch.getChild('amount').toArray()) digest.amount += amount;
  }
  return digest;
}

export default {
  async fetch(request, env) {
    let stats;
    const digest = await perform(env.TABLETS, await request.json(), (found) => {
      stats = found;
    });
    return Response.json({ digest, stats });
  },
};
