// A Worker that keeps flights in tablets ranged by origin, and joins and counts them beside the data.
//
//   POST /flights?id=part-0    Arrow IPC. A repeat with the same id adds nothing.
//   POST /airports?id=all      Both need "Authorization: Bearer <the secret TOKEN>".
//   GET  /?state=CA            The flights and their mean delay from each airport of a state.
import { Field, Schema } from 'apache-arrow/schema';
import { Int64, TimestampMicrosecond, Utf8 } from 'apache-arrow/type';
import { RangeRouter } from 'arrow-join';
import { ShardedTable } from 'arrow-join/cloudflare';
import { receiveTable } from 'arrow-join/ipc';
import { count, from, mean } from 'arrow-join/query';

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

/** Opens a table, making it the first time. */
function tableOf(env, name) {
  return ShardedTable.create(env.TABLETS, name, { ...TABLES[name], ifExists: 'open' });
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
  // A right side is sent to the tablets only if it is known to be small, so it is collected first.
  const inState = await from(airports).where({ state }).collect({ timeout: TIMEOUT_MS });
  let cost;
  const onStats = ({ traffic }) => {
    cost = traffic;
  };
  const busiest = await from(flights)
    .join(inState, { leftOn: 'origin', rightOn: 'iata' })
    .groupBy('name', { flights: count(), meanDelay: mean('delay') })
    .select({ airport: 'name', flights: 'flights', meanDelay: 'meanDelay' })
    .orderBy({ column: 'flights', descending: true })
    .rows({ timeout: TIMEOUT_MS, onStats });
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
