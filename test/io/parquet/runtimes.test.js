import { fileURLToPath } from 'node:url';
import { toTable } from 'arrow-join';
import { build } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startWorker } from '../../support/workerd.js';
import { fromArrow, idFile, range } from './support/files.js';
import { withServer } from './support/server.js';

const WORKER = `
import { collect, toRows } from 'arrow-join';
import { FooterCache, listR2, openDataset, r2Source } from 'arrow-join/parquet';

const cache = new FooterCache();
const routes = {
  async put(request, env, key) {
    await env.BUCKET.put(key, await request.arrayBuffer());
    return null;
  },
  async list(request, env, prefix) {
    const dataset = await openDataset(await listR2(env.BUCKET, { prefix }), { cache });
    return toRows(await dataset.read({ where: { id: { gte: 1 } } }));
  },
  async join(request, env, prefix) {
    const dataset = await openDataset(await listR2(env.BUCKET, { prefix }), { cache });
    return toRows(await collect(dataset.join([{ id: 7, codec: 'ZSTD' }], { on: ['id', 'codec'] })));
  },
  async many(request, env) {
    for (let i = 0; i < 1005; i++) await env.BUCKET.put('many/' + i, 'x');
    return (await listR2(env.BUCKET, { prefix: 'many/' })).length;
  },
  async replace(request, env, key) {
    const source = await r2Source(env.BUCKET, key);
    const dataset = await openDataset(source, { cache });
    await routes.put(request, env, key);
    const code = await dataset.read().catch((error) => error.code);
    return [code, toRows(await (await openDataset(source, { cache })).read())];
  },
  absent: (request, env, key) => r2Source(env.BUCKET, key),
  http: async (request, env, url) => toRows(await (await openDataset(url, { cache })).read()),
  async peak(request) {
    const bytes = new Uint8Array(await request.arrayBuffer());
    let [active, peak] = [0, 0];
    const read = async (start, end) => {
      peak = Math.max(peak, ++active);
      await scheduler.wait(0);
      active--;
      return bytes.subarray(start, end);
    };
    await openDataset(Array.from({ length: 20 }, () => ({ name: 'f', byteLength: bytes.length, read })));
    return peak;
  },
};
export default {
  async fetch(request, env) {
    const { pathname, searchParams } = new URL(request.url);
    const route = routes[pathname.slice(1)];
    return Response.json(await route(request, env, searchParams.get('a')).catch((error) => error.code + ' ' + error.message));
  },
};`;

const CODECS = ['BROTLI', 'GZIP', 'LZ4', 'LZ4_RAW', 'SNAPPY', 'UNCOMPRESSED', 'ZSTD'];
const ROWS = range(50).map((id) => ({ id, text: `the quick brown fox ${id}`, list: range(id % 3) }));

// The second is the latest that the installed workerd knows.
for (const compatibilityDate of ['2025-01-01', (await import('workerd')).default.compatibilityDate]) {
  test(`in workerd at ${compatibilityDate}, R2 and HTTP are read, with every codec`, async () => {
    const bindings = { ARROW_JOIN_FETCH_CONCURRENCY: '7' };
    const worker = await startWorker(WORKER, { compatibilityDate, r2Buckets: ['BUCKET'], bindings });
    const call = async (route, a = '', body = '') =>
      (
        await worker.dispatchFetch(`http://worker/${route}?${new URLSearchParams({ a })}`, { method: 'POST', body })
      ).json();
    try {
      for (const codec of CODECS) {
        const file = fromArrow(toTable(ROWS), (builder, { Compression }) => builder.setCompression(Compression[codec]));
        await call('put', `t/codec=${codec}/part`, file);
      }
      await call('put', 't/_SUCCESS', 'done');
      assert.equal(
        await call('list', 't/'),
        CODECS.flatMap((codec) => ROWS.slice(1).map((row) => ({ ...row, codec }))),
      );

      assert.equal(await call('join', 't/'), [{ ...ROWS[7], codec: 'ZSTD' }]);

      await call('put', 'one', idFile([1]));
      assert.equal(await call('replace', 'one', idFile([2])), ['SOURCE_CHANGED', [{ id: 2 }]]);
      assert.match(await call('absent', 'nothing'), /^FETCH_FAILED.*nothing/);
      assert.match(await call('http', 'local.parquet'), /^INVALID_ARGUMENT.*r2Source/);
      assert.is(await call('peak', '', idFile([1])), 7);
      if (compatibilityDate === '2025-01-01') assert.is(await call('many'), 1005);

      await withServer({ f: idFile([5]) }, undefined, async ({ url, requests }) => {
        const replies = await Promise.all(range(3).map(() => call('http', url('f'))));
        assert.equal(
          replies,
          range(3).map(() => [{ id: 5 }]),
        );
        assert.is(requests.filter((request) => request.range.startsWith('bytes=-')).length, 1);
      });
    } finally {
      await worker.dispose();
    }
  });
}

test('the entry bundles for browsers with no set-up, and no import is left', async () => {
  const { metafile } = await build({
    stdin: {
      contents: "export * from 'arrow-join/parquet';",
      resolveDir: fileURLToPath(new URL('../../..', import.meta.url)),
    },
    bundle: true,
    write: false,
    format: 'esm',
    metafile: true,
  });
  assert.equal(
    Object.values(metafile.outputs).flatMap((output) => output.imports),
    [],
  );
});

test.run();
