import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Deadline } from 'arrow-join';
import { openDataset } from 'arrow-join/parquet';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejectsCode } from '../../support/errors.js';
import { column, idFile, range, read } from './support/files.js';
import { gate, rangeReply, withServer } from './support/server.js';

const IDS = range(30_000);
/** Larger than the first read, in several row groups. */
const FILE = idFile(IDS, { codec: 'UNCOMPRESSED', rowGroupSize: 10_000 });
const many = (count) => Object.fromEntries(range(count).map((i) => [`${i}.parquet`, idFile([i])]));

/** Asserts that the file is read rightly from a host that follows `script`, and returns the requests. */
const readsThrough = (script, options) =>
  withServer({ f: FILE }, script, async ({ url, requests }) => {
    assert.equal(column(await read(url('f'), {}, options)), IDS);
    return requests;
  });

const failsThrough = (script, code, pattern, options) =>
  withServer({ f: FILE }, script, async ({ url, requests }) => {
    const error = await rejectsCode(read(url('f?X-Amz-Signature=secret'), {}, options), code, pattern);
    assert.not.match(inspect(error, { depth: 9 }), 'secret');
    return requests;
  });

const hideRange = ({ headers }) => void delete headers['content-range'];

test('a footer takes one request, and neighbouring row groups one more', async () => {
  const requests = await readsThrough();
  assert.equal(
    requests.map(({ method }) => method),
    ['GET', 'GET'],
  );
  assert.is(requests[0].range, 'bytes=-65536');
});

test('a footer larger than the first read takes a second request', async () => {
  const f = idFile([1], { kvMetadata: [{ key: 'note', value: 'n'.repeat(200_000) }] });
  await withServer({ f }, undefined, async ({ url, requests }) => {
    const dataset = await openDataset(new URL(url('f')));
    assert.is(requests.length, 2);
    assert.equal(column(await dataset.read()), [1]);
  });
});

test('the window slides past a slow file, and files keep the order given', async () => {
  const others = gate();
  const script = (_, { path, number }) => {
    if (number === 11) others.open();
    return path === '0.parquet' ? others : undefined;
  };
  await withServer(many(12), script, async ({ urls }) => {
    const progress = [];
    const dataset = await openDataset(urls, { concurrency: 2, onProgress: (...args) => progress.push(args) });
    assert.equal(
      dataset.files,
      urls.map((name) => ({ name, numRows: 1 })),
    );
    assert.equal(
      progress,
      range(12, 1).map((done) => [done, 12]),
    );
    assert.equal(column(await dataset.read()), range(12));
  });
});

test('concurrency is the option, else the variable, else 32, for footers and for data', async () => {
  const file = idFile([1]);
  const peaks = async (options) => {
    let [active, peak] = [0, 0];
    const fetch = async (_, { headers }) => {
      peak = Math.max(peak, ++active);
      await new Promise(setImmediate);
      active--;
      const { body, ...init } = rangeReply(file, { range: headers.get('range') });
      return new Response(body, init);
    };
    const dataset = await openDataset(
      range(80).map((i) => `https://example.test/${i}`),
      { fetch, ...options },
    );
    const opening = peak;
    peak = 0;
    await dataset.read();
    return [opening, peak];
  };
  try {
    delete process.env.ARROW_JOIN_FETCH_CONCURRENCY;
    assert.equal(await peaks(), [32, 32]);
    process.env.ARROW_JOIN_FETCH_CONCURRENCY = '5';
    assert.equal(await peaks(), [5, 5]);
    assert.equal(await peaks({ concurrency: 3 }), [3, 3]);
    process.env.ARROW_JOIN_FETCH_CONCURRENCY = 'many';
    await rejectsCode(peaks, 'INVALID_ARGUMENT', /ARROW_JOIN_FETCH_CONCURRENCY.*"many"/);
  } finally {
    delete process.env.ARROW_JOIN_FETCH_CONCURRENCY;
  }
});

test('the first failure names its file and cancels the rest', async () => {
  const full = gate();
  const script = (_, { path, number }) => {
    if (number === 3) full.open();
    return path === '2.parquet' ? full.then(() => ({ status: 403 })) : gate();
  };
  await withServer(many(20), script, async ({ urls, requests }) => {
    await rejectsCode(openDataset(urls, { concurrency: 4 }), 'FETCH_FAILED', /\/2\.parquet.*403/);
    await Promise.all(requests.map(({ closed }) => closed));
    assert.is(requests.length, 4);
  });
});

test('a host that ignores Range gives the file once, within maxMemory', async () => {
  for (const chunked of [false, true]) {
    const script = () => ({ status: 200, body: FILE, chunked });
    assert.is((await readsThrough(script)).length, 1);
    await failsThrough(script, 'LIMIT_EXCEEDED', /ignores Range/, { maxMemory: 50_000 });
  }
});

test('a host that ignores Range only for data still gives the right rows', () =>
  readsThrough((_, { number }) => (number > 0 ? rangeReply(FILE, {}) : undefined)));

test('a host that refuses or ignores a range from the end is asked by size', async () => {
  await readsThrough((_, { range }) => (range?.startsWith('bytes=-') ? { status: 416 } : undefined));
  await readsThrough((_, { range }) => (range?.startsWith('bytes=-') ? 'drop' : undefined));
  const f = idFile(range(400_000), { codec: 'UNCOMPRESSED' });
  const script = (_, { range }) => (range.startsWith('bytes=-') ? rangeReply(f, {}) : undefined);
  await withServer({ f }, script, async ({ url }) => {
    assert.is((await openDataset(url('f'), { maxMemory: 200_000 })).numRows, 400_000);
  });
});

test('with Content-Range hidden the size is found another way, even if HEAD is refused', async () => {
  await readsThrough(hideRange);
  await readsThrough((reply, { method }) => (method === 'HEAD' ? { status: 403 } : hideRange(reply)));
});

test('with no way to the size, the error names the header', () =>
  failsThrough((reply) => hideRange(Object.assign(reply, { chunked: true })), 'FETCH_FAILED', /Content-Range/));

test('a signature appears in no name and no error', async () => {
  await failsThrough(() => ({ status: 403 }), 'FETCH_FAILED', /\/f: .*403/);
  await failsThrough(() => 'drop', 'FETCH_FAILED', /\/f: /, { retries: 0 });
  const fetch = (url) => Promise.reject(new TypeError(`no route to ${url}`));
  await failsThrough(undefined, 'FETCH_FAILED', /no route/, { retries: 0, fetch });
  await withServer({ f: FILE }, undefined, async ({ url }) => {
    assert.is((await openDataset(url('f?sig=secret'))).files[0].name, url('f'));
    const error = await rejectsCode(openDataset(url('f').replace('//', '//me:secret@')), 'INVALID_ARGUMENT');
    assert.not.match(error.message, 'secret');
  });
});

test('a host that gzips its replies gives the right rows', async () => {
  const zip = (reply) => ({
    ...reply,
    body: gzipSync(reply.body),
    headers: { ...reply.headers, 'content-encoding': 'gzip' },
  });
  await readsThrough(zip);
  const zipped = gzipSync(FILE);
  await readsThrough((_, request) => {
    const reply = rangeReply(zipped, request);
    reply.headers['content-encoding'] = 'gzip';
    return reply;
  });
  await failsThrough((reply, { number }) => (number > 0 ? zip(reply) : reply), 'FETCH_FAILED', /Content-Encoding/);
});

for (const [what, fault] of Object.entries({
  'a 429': () => ({ status: 429, headers: { 'retry-after': '0' } }),
  'a 503': () => ({ status: 503 }),
  'a dropped connection': () => 'drop',
  'a connection cut in the body': (reply) => ({ ...reply, cut: 100 }),
  'a 206 with a short body': (reply) => ({ ...reply, body: reply.body.subarray(0, 100) }),
  'a 206 for another range': (reply) => rangeReply(FILE, { range: `bytes=1-${reply.body.length}` }),
})) {
  test(`${what} is retried, for a footer and for data`, async () => {
    assert.is((await readsThrough((reply, { number }) => (number % 2 === 0 ? fault(reply) : reply))).length, 4);
  });
}

test('retries run out, and a 404 gets none', async () => {
  assert.is((await failsThrough(() => ({ status: 500 }), 'FETCH_FAILED', /500.*2 times/, { retries: 1 })).length, 2);
  assert.is((await failsThrough(() => ({ status: 404 }), 'FETCH_FAILED', /404/)).length, 1);
});

test('a Retry-After beyond the deadline fails at once', async () => {
  const deadline = new Deadline(20_000, { now: () => 0 });
  const script = () => ({ status: 503, headers: { 'retry-after': '30' } });
  assert.is((await failsThrough(script, 'TIMEOUT_EXCEEDED', /503/, { deadline })).length, 1);
});

test('a silent host is left at the timeout, or on an abort', async () => {
  await failsThrough(gate, 'TIMEOUT_EXCEEDED', undefined, { timeout: 20 });
  const controller = new AbortController();
  const reason = new Error('stop');
  const script = (_, { number }) => (number > 0 ? (controller.abort(reason) ?? gate()) : undefined);
  await withServer({ f: FILE }, script, async ({ url, requests }) => {
    assert.is(await read(url('f'), { signal: controller.signal }).catch((error) => error), reason);
    await requests[1].closed;
  });
});

test('leaving a scan early cancels what was being read ahead', async () => {
  const asked = gate();
  const script = (_, { path, number }) => {
    if (number === 5) asked.open();
    return number < 3 ? undefined : path === '0.parquet' ? asked : gate();
  };
  await withServer(many(3), script, async ({ urls, requests }) => {
    for await (const batch of (await openDataset(urls)).scan()) {
      assert.equal(column(batch), [0]);
      break;
    }
    await Promise.all(requests.map(({ closed }) => closed));
  });
});

test('a file replaced after its footer was read is SOURCE_CHANGED, by its tag, date or size', async () => {
  const sameSize = idFile(IDS.toReversed(), { codec: 'UNCOMPRESSED', rowGroupSize: 10_000 });
  const untagged = ({ headers }) => void delete headers.etag;
  const dated = (reply, { number }) =>
    untagged(
      Object.assign(reply, { headers: { ...reply.headers, 'last-modified': new Date(number * 1000).toUTCString() } }),
    );
  for (const [replacement, script] of [[sameSize], [sameSize, dated], [idFile(range(30_001)), untagged], [undefined]]) {
    const files = { f: FILE };
    await withServer(files, script, async ({ url }) => {
      const dataset = await openDataset(url('f'));
      files.f = replacement;
      await rejectsCode(dataset.read(), 'SOURCE_CHANGED', /\/f has changed/);
    });
  }
});

test('headers go with every request', async () => {
  const requests = await readsThrough(undefined, { headers: { authorization: 'Bearer a' } });
  assert.equal(
    requests.map(({ headers }) => headers.authorization),
    ['Bearer a', 'Bearer a'],
  );
});

test.run();
