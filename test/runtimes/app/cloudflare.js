import { collect, toRows, toTable } from 'arrow-join';
import { ShardedTable } from 'arrow-join/cloudflare';
import { runSuite } from './suite.js';

export { Tablet } from 'arrow-join/cloudflare';

export default {
  async fetch(request, env) {
    if (request.method === 'POST')
      return Response.json(await runSuite({ ...(await request.json()), bucket: env.SPILL }));
    const rows = toTable({ id: [1, 2] });
    const table = await ShardedTable.create(env.TABLETS, 'ids', { schema: rows.schema, keys: ['id'] });
    await table.insert(rows);
    return Response.json(toRows(await collect(table.join([{ id: 2, city: 'Lima' }], { on: 'id' }))));
  },
};
