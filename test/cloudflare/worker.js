// The Worker under test. Each request is one call of the public API, which cluster.js makes from Node.
import { RecordBatchStreamWriter } from 'apache-arrow';
import { RangeRouter } from 'arrow-join';
import { Tablet as RealTablet, ShardedTable } from 'arrow-join/cloudflare';
import { receiveTable } from 'arrow-join/ipc';

/** The points, such as "before copy", at which Node is asked first. It may delay its answer, or make it a fault. */
let watched = [];
const handles = new Map();

async function reach(env, point) {
  if (!watched.includes(point)) return;
  const response = await env.NODE.fetch('http://localhost/', { method: 'POST', body: point });
  if (!response.ok) throw new Error(await response.text());
}

export class Tablet extends RealTablet {
  /** Runs SQL in this object's storage. */
  sql(query) {
    return this.ctx.storage.sql.exec(query).toArray();
  }

  wake() {
    return this.ctx.storage.setAlarm(Date.now());
  }

  restart() {
    this.ctx.abort();
  }
}
for (const method of ['write', 'read', 'median', 'start', 'copy', 'receive', 'release', 'cancel', 'layout']) {
  Tablet.prototype[method] = async function (...args) {
    await reach(this.env, `before ${method}`);
    const reply = await RealTablet.prototype[method].apply(this, args);
    await reach(this.env, reply.turnedAway ? `turned away ${method}` : `after ${method}`);
    return reply;
  };
}

async function revive(env, value) {
  if (typeof value !== 'object' || value === null) return value;
  const inner = (item) => revive(env, item);
  if (Array.isArray(value)) return Promise.all(value.map(inner));
  if (value.$table) return receiveTable(Uint8Array.fromBase64(value.$table));
  if (value.$schema) return (await inner(value.$schema)).schema;
  if (value.$ranges) return RangeRouter.fromJSON(value.$ranges);
  if (value.$handle) return handles.get(value.$handle);
  if (value.$abortAt) {
    const controller = new AbortController();
    reach(env, value.$abortAt).then(() => controller.abort(new Error('Stopped.')));
    return controller.signal;
  }
  if (value.$stream) {
    return (async function* () {
      for (const item of value.$stream) {
        yield await inner(item);
        await reach(env, 'after item');
      }
    })();
  }
  return Object.fromEntries(
    await Promise.all(Object.entries(value).map(async ([key, item]) => [key, await inner(item)])),
  );
}

async function perform(env, { method, handle, args }) {
  if (method === 'watch') {
    watched = args;
    return {};
  }
  if (['sql', 'wake', 'restart'].includes(method)) {
    return { value: await env.TABLETS.get(env.TABLETS.idFromName(args[0]))[method](args[1]) };
  }
  const given = await revive(env, args);
  if (method === 'create' || method === 'open') {
    handles.set(handle, await ShardedTable[method](env.TABLETS, ...given));
    return {};
  }
  let stats;
  const place = { insert: 1, join: 1, scan: 0 }[method];
  const onStats = (found) => {
    stats = found;
  };
  if (place >= 0) given[place] = { onStats, ...given[place] };
  const value = await handles.get(handle)[method](...given);
  if (method !== 'join' && method !== 'scan') return { value, stats };
  const writer = new RecordBatchStreamWriter();
  for await (const batch of value) {
    writer.write(batch);
    await reach(env, 'after batch');
  }
  return { $table: writer.finish().toUint8Array(true).toBase64(), stats };
}

export default {
  async fetch(request, env) {
    try {
      return Response.json(await perform(env, await request.json()));
    } catch ({ name, code, message, stack }) {
      return Response.json({ error: { name, code, message, stack } });
    }
  },
};
