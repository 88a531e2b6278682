import { createReadStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Budget } from '../../../dist/base/budget.js';
import { streamBytes } from '../../../dist/io/sources/byte-stream.js';
import { scratchFolder } from '../../package/project.js';
import { rejectsCode } from '../../support/errors.js';
import { scripted } from '../ipc/support.js';
import { rangeReply, withServer } from '../parquet/support/server.js';
import { capping, FILE, gzipping } from './hosts.js';

async function bytesOf(source, limits, options) {
  const chunks = [];
  for await (const chunk of streamBytes(source, new Budget(limits), options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
const givesFile = async (...args) => assert.ok((await bytesOf(...args)).equals(FILE));
const first = (fault, then) => (reply, request) =>
  request.number === 0 ? { ...reply, ...fault } : then?.(reply, request);

test('every kind of source gives the same bytes', async () => {
  const path = join(scratchFolder(), 'a file?.bin');
  writeFileSync(path, FILE);
  const blob = new Blob([FILE]);
  const held = [FILE, await blob.arrayBuffer(), blob, blob.stream(), new Response(FILE)];
  for (const source of [...held, path, pathToFileURL(path), pathToFileURL(path).href]) await givesFile(source);
  await givesFile(createReadStream(path));
  await withServer({ f: FILE }, gzipping, ({ url }) => givesFile(url('f')));
});

test('a download that breaks off or stalls goes on from where it was', async () => {
  const noRanges = (_, { number }) => ({
    ...rangeReply(FILE, {}),
    headers: { etag: '"a"' },
    cut: number === 0 && 99_999,
  });
  for (const script of [
    first({ cut: 99_999 }, capping(2 ** 19)),
    first({ stall: 99_999 }),
    first({ status: 503 }),
    noRanges,
  ]) {
    await withServer({ f: FILE }, script, ({ url }) => givesFile(url('f'), {}, { idleTimeout: 300 }));
  }
});

test('two versions of a file are never spliced', async () => {
  const other = (_, request) => rangeReply(FILE.toReversed(), request);
  for (const [headers, code] of [
    [{ etag: '"a"', 'accept-ranges': 'bytes' }, 'SOURCE_CHANGED'],
    [{ etag: '"a"' }, 'SOURCE_CHANGED'],
    [{}, 'FETCH_FAILED'],
  ]) {
    await withServer({ f: FILE }, first({ stall: 99_999, headers }, other), ({ url }) =>
      rejectsCode(bytesOf(url('f'), {}, { idleTimeout: 300 }), code),
    );
  }
});

test('a timeout, or leaving early, cancels the source', async () => {
  const source = scripted();
  await rejectsCode(bytesOf(source.stream, { timeout: 5 }), 'TIMEOUT_EXCEEDED');
  assert.ok(source.cancelled);
  await withServer(
    { f: FILE },
    (reply) => ({ ...reply, stall: 10 }),
    async ({ url, requests }) => {
      for await (const _ of streamBytes(url('f'), new Budget())) break;
      await rejectsCode(bytesOf(url('f'), { timeout: 100 }), 'TIMEOUT_EXCEEDED');
      await Promise.all(requests.map(({ closed }) => closed));
    },
  );
});

test('a source that cannot be read says why', async () => {
  const folder = scratchFolder();
  await rejectsCode(bytesOf(join(folder, 'absent')), 'FETCH_FAILED', /absent.*ENOENT/);
  await rejectsCode(bytesOf(folder), 'FETCH_FAILED', /EISDIR/);
  await rejectsCode(bytesOf(new Response('gone', { status: 404 })), 'FETCH_FAILED', /404/);
  await withServer({}, undefined, ({ url }) => rejectsCode(bytesOf(url('f?sig=secret')), 'FETCH_FAILED', /\/f: .*404/));
  for (const source of [null, 7, {}, 's3://bucket/key']) await rejectsCode(bytesOf(source), 'INVALID_ARGUMENT');
});

test.run();
