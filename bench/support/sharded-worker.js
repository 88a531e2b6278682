// The Worker of bench/suites/sharded.js. It makes its rows as it inserts them, and sums results as they come.
import { Field, Float64, Int32, Schema } from 'apache-arrow';
import { RangeRouter } from 'arrow-join';
import { ShardedTable } from 'arrow-join/cloudflare';
import { count, from, sum } from 'arrow-join/query';
import { CUSTOMERS, ordersOf, RIGHT_SIDES, regionsOf, wantedId } from './sharded-rows.js';

export { Tablet } from 'arrow-join/cloudflare';

const BATCH_ROWS = 2 ** 16;
const int32 = new Int32();
const schema = new Schema([new Field('id', int32), new Field('customer', int32), new Field('amount', new Float64())]);

function evenRanges(span, count) {
  const boundaries = Array.from({ length: count - 1 }, (_, i) => [Math.ceil(((i + 1) * span) / count)]);
  return new RangeRouter({ types: [int32], boundaries });
}

async function* batches(rows, stride) {
  for (let start = 0; start < rows; start += BATCH_ROWS)
    yield ordersOf(rows, start, Math.min(rows, start + BATCH_ROWS), stride);
}

async function perform(namespace, { step, rows, tablets, stride }, onStats) {
  const name = `${rows} in ${tablets}`;
  if (step === 'insert') {
    const table = await ShardedTable.create(namespace, name, {
      schema,
      keys: ['id'],
      ranges: evenRanges(rows, tablets),
    });
    return table.insert(batches(rows, stride), { onStats });
  }
  const table = await ShardedTable.open(namespace, name);
  if (step === 'drop') return table.drop();
  if (step === 'split') return table.splitTablet(0);
  if (step === 'index')
    return table.addIndex('customer', { keys: ['customer'], ranges: evenRanges(CUSTOMERS, tablets) });
  if (step === 'delete') return { rows: await table.delete({ id: wantedId(rows) }, { onStats }) };
  if (step === 'upsert') return table.upsert(ordersOf(rows, wantedId(rows), wantedId(rows) + 1, 1), { onStats });
  if (step === 'grouped') {
    return from(table)
      .join(regionsOf(), { on: 'customer' })
      .groupBy('region', { rows: count(), amount: sum('amount') })
      .orderBy('region')
      .rows({ onStats: ({ traffic }) => onStats(traffic) });
  }
  let results;
  if (step === 'scan') results = table.scan({ onStats });
  else if (step === 'lookup') results = table.scan({ where: { id: wantedId(rows) }, onStats });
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
