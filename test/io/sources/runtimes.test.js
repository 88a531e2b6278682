// The rules that only a real browser or a real workerd enforces.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { closeBrowser, testWith, withPage } from '../../runtimes/tools.js';
import { startWorker } from '../../support/workerd.js';
import { idFile } from '../parquet/support/files.js';
import { withServer } from '../parquet/support/server.js';
import { azure, capping, FILE, gzipping, IDS } from './hosts.js';

const WORKER = `
  import { toRows } from 'arrow-join';
  import { openDataset } from 'arrow-join/parquet';
  export default {
    async fetch(request) {
      const signing = (url, init) => fetch(url, { ...init, headers: [...init.headers, ['x-signature', 'c']] });
      const [url, headers] = [await request.text(), { authorization: 'a', 'x-api-key': 'b' }];
      const rows = [];
      for (const options of [{ headers }, { headers, fetch: signing }]) {
        rows.push(...toRows(await (await openDataset(url, { retries: 0, ...options })).read()));
      }
      return Response.json(rows);
    },
  };`;

for (const compatibilityDate of ['2024-09-23', '2025-01-01', '2025-09-01']) {
  test(`a Worker dated ${compatibilityDate} reads a URL, and keeps credentials from where it redirects`, () =>
    withServer({ f: idFile([1]) }, undefined, (other) =>
      withServer(
        {},
        () => ({ status: 302, headers: { location: other.url('f') } }),
        async (own) => {
          const worker = await startWorker(WORKER, { compatibilityDate });
          try {
            const response = await worker.dispatchFetch('http://localhost/', { method: 'POST', body: own.url('f') });
            assert.is(await response.text(), '[{"id":1},{"id":1}]');
          } finally {
            await worker.dispose();
          }
          const sent = ({ requests }) => [
            ...new Set(
              requests.map(({ headers }) =>
                [headers.authorization, headers['x-api-key'], headers['x-signature']].join(''),
              ),
            ),
          ];
          assert.equal([sent(own), sent(other)], [['ab', 'abc'], ['']]);
        },
      ),
    ));
}

testWith('chromium')('a page reads ranges from other origins that expose no header', async () => {
  const stdin = {
    contents: "export * from 'arrow-join/parquet';",
    resolveDir: fileURLToPath(new URL('.', import.meta.url)),
  };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, format: 'esm' });
  const site = { 'page.html': Buffer.from('<title>Page</title>'), 'parquet.js': outputFiles[0].contents };
  const typed = (reply, { path }) => ({
    ...reply,
    headers: { 'content-type': path.endsWith('.js') ? 'text/javascript' : 'text/html' },
  });
  const hosts = { azure, gzipping, capping: capping(2 ** 19) };
  const allowing = (usual, request) => {
    const reply = request.method === 'OPTIONS' ? { status: 204 } : hosts[request.path](usual, request);
    return {
      ...reply,
      headers: { ...reply.headers, 'access-control-allow-origin': '*', 'access-control-allow-headers': 'range' },
    };
  };
  const sumIds = async (url) => {
    const { openDataset } = await import('/parquet.js');
    const table = await (await openDataset(url, { maxMemory: 300_000 })).read();
    return [...table.getChild('id')].reduce((sum, id) => sum + Number(id), 0);
  };
  await withServer({ azure: FILE, gzipping: FILE, capping: FILE }, allowing, ({ urls }) =>
    withServer(site, typed, ({ url }) =>
      withPage(url('page.html'), async (page) => {
        for (const each of urls)
          assert.is(
            await page.evaluate(sumIds, each),
            IDS.reduce((sum, id) => sum + id),
          );
      }),
    ),
  );
});

test.after(closeBrowser);
test.run();
