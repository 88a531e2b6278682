// Hosts as they really behave, as scripts for withServer, and a file to read from them.
import { gzipSync } from 'node:zlib';
import { idFile, range } from '../parquet/support/files.js';
import { rangeReply } from '../parquet/support/server.js';

export const IDS = range(300_000);
/** Over a MiB, in several row groups. */
export const FILE = idFile(IDS, { codec: 'UNCOMPRESSED', rowGroupSize: 100_000 });
const ZIPPED = gzipSync(FILE, { level: 1 });

/** Serves `a-b`, answers a range from the end with the whole file, and never sends Accept-Ranges. */
export function azure(usual, { range }) {
  const reply = range?.startsWith('bytes=-') ? rangeReply(FILE, {}) : usual;
  delete reply.headers['accept-ranges'];
  return reply;
}

/** Sends no more than `cap` bytes of any range. */
export const capping = (cap) => (reply) => {
  if (reply.status !== 206) return reply;
  const start = Number(/\d+/.exec(reply.headers['content-range']));
  return rangeReply(FILE, { range: `bytes=${start}-${start + Math.min(cap, reply.body.length) - 1}` });
};

/** Compresses every reply that isn't a range. It ignores Range on HEAD, as RFC 9110 says to. */
export function gzipping(reply, { method }) {
  if (method === 'GET' && reply.status !== 200) return reply;
  return { status: 200, body: ZIPPED, headers: { etag: '"zipped"', 'content-encoding': 'gzip' } };
}

/** A `fetch` that shows only the headers that a page may see across origins when the host exposes none. */
export async function acrossOrigins(url, init) {
  const response = await fetch(url, init);
  const headers = [...response.headers].filter(([name]) => /^(content-length|last-modified)$/.test(name));
  const filtered = new Response(response.body, { status: response.status, headers });
  return Object.defineProperty(filtered, 'type', { value: 'cors' });
}
