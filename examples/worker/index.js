// A Worker that keeps flights in tablets ranged by origin, and joins them to airports beside the data.
//
//   POST /flights?id=part-0    Arrow IPC. A repeat with the same id adds nothing.
//   POST /airports?id=all      Both need "Authorization: Bearer <the secret TOKEN>".
//   GET  /?state=CA            The flights and their mean delay from each airport of a state.
import { Field, Schema } from 'apache-arrow/schema';
import { Int64, TimestampMicrosecond, Utf8 } from 'apache-arrow/type';
import { collect, join, RangeRouter } from 'arrow-join';
import { ShardedTable } from 'arrow-join/cloudflare';
import { receiveTable } from 'arrow-join/ipc';

export { Tablet } from 'arrow-join/cloudflare';

const TIMEOUT_MS = 60_000;
const STATUS = { TIMEOUT_EXCEEDED: 504, FETCH_FAILED: 503, LIMIT_EXCEEDED: 413 };

const [text, integer] = [new Utf8(), new Int64()];
const schemaOf = (types) => new Schema(Object.entries(types).map(([name, type]) => new Field(name, type, true)));
const TABLES = {
  flights: {
    schema: schemaOf({
      date: new TimestampMicrosecond(),
      delay: integer,
      distance: integer,
      origin: text,
      destination: text,
    }),
    keys: ['origin'],
    ranges: new RangeRouter({ types: [text], boundaries: [...'CDEMOPS'].map((letter) => [letter]) }),
  },
  airports: { schema: schemaOf({ iata: text, name: text, state: text }), keys: ['iata'] },
};

/** Opens a table, making it the first time. If two requests race to make it, the loser opens it. */
function tableOf(env, name) {
  const open = () => ShardedTable.open(env.TABLETS, name);
  return open().catch(() => ShardedTable.create(env.TABLETS, name, TABLES[name]).catch(open));
}

async function isAuthorised(request, { TOKEN }) {
  const digest = (value) => crypto.subtle.digest('SHA-256', new TextEncoder().encode(value));
  const given = await digest(request.headers.get('Authorization') ?? '');
  return Boolean(TOKEN) && crypto.subtle.timingSafeEqual(given, await digest(`Bearer ${TOKEN}`));
}

async function load(request, env, name, id) {
  if (!(await isAuthorised(request, env))) return new Response('Loading needs the secret TOKEN.\n', { status: 401 });
  const rows = await receiveTable(request, { timeout: TIMEOUT_MS });
  await (await tableOf(env, name)).insert(rows, { id, timeout: TIMEOUT_MS });
  return Response.json({ rows: rows.numRows });
}

async function report(env, state) {
  const [flights, airports] = await Promise.all([tableOf(env, 'flights'), tableOf(env, 'airports')]);
  const inState = join(await collect(airports.scan()), [{ state }], { on: 'state', how: 'semi' });
  const totals = new Map();
  let cost;
  const onStats = (stats) => {
    cost = stats;
  };
  const options = { leftOn: 'origin', rightOn: 'iata', columns: ['name', 'delay'], timeout: TIMEOUT_MS, onStats };
  for await (const batch of flights.join(inState, options)) {
    const delays = batch.getChild('delay').toArray();
    for (const [row, name] of [...batch.getChild('name')].entries()) {
      const total = totals.get(name) ?? { flights: 0, delay: 0 };
      totals.set(name, { flights: total.flights + 1, delay: total.delay + Number(delays[row]) });
    }
  }
  const busiest = [...totals]
    .map(([airport, total]) => ({ airport, flights: total.flights, meanDelay: total.delay / total.flights }))
    .sort((a, b) => b.flights - a.flights);
  return Response.json({ state, airports: busiest, cost, tablets: await flights.tablets() });
}

export default {
  async fetch(request, env) {
    const { pathname, searchParams } = new URL(request.url);
    const name = pathname.slice(1);
    try {
      if (request.method === 'GET' && name === '') return await report(env, searchParams.get('state') ?? 'CA');
      if (request.method === 'POST' && Object.hasOwn(TABLES, name)) {
        return await load(request, env, name, searchParams.get('id') ?? undefined);
      }
      return new Response('Not found.\n', { status: 404 });
    } catch (error) {
      if (error.name !== 'ArrowJoinError') throw error;
      return Response.json({ code: error.code, message: error.message }, { status: STATUS[error.code] ?? 400 });
    }
  },
};
