import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

/** The reply of a well-behaved host to a request for `bytes`. */
export function rangeReply(bytes, { range }, etag = createHash('md5').update(bytes).digest('hex')) {
  const headers = { etag: `"${etag}"`, 'accept-ranges': 'bytes' };
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range ?? '') ?? [];
  if (!from && !to) return { status: 200, headers, body: bytes };
  const start = from ? Number(from) : Math.max(0, bytes.length - Number(to));
  const end = from && to ? Math.min(Number(to) + 1, bytes.length) : bytes.length;
  if (start >= bytes.length) return { status: 416, headers };
  headers['content-range'] = `bytes ${start}-${end - 1}/${bytes.length}`;
  return { status: 206, headers, body: bytes.subarray(start, end) };
}

/**
 * Serves `files`, by path, on loopback while `action` runs. `script(reply, request)` may change the usual reply or
 * return another: `{ status, headers, body }`, 'drop' to cut the connection, or a promise of either. A reply with
 * `cut` or `stall` sends that many bytes of its body, and then drops the connection or goes silent.
 */
export async function withServer(files, script, action) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const path = decodeURIComponent(incoming.url.slice(1).split('?')[0]);
    const closed = once(response, 'close');
    const request = { path, method, headers, range: headers.range, number: requests.length, closed };
    requests.push(request);
    const usual = files[path] ? rangeReply(files[path], request) : { status: 404, headers: {} };
    const reply = (await script?.(usual, request)) ?? usual;
    if (reply === 'drop') return incoming.socket.destroy();
    const length = reply.chunked ? {} : { 'content-length': reply.body?.length ?? 0 };
    response.writeHead(reply.status, { ...length, ...reply.headers });
    if (reply.cut) response.write(reply.body.subarray(0, reply.cut), () => incoming.socket.destroy());
    else if (reply.stall) response.write(reply.body.subarray(0, reply.stall));
    else response.end(reply.body);
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 1024 }), 'listening');
  const url = (path) => `http://127.0.0.1:${server.address().port}/${path}`;
  try {
    return await action({ url, requests, urls: Object.keys(files).map(url) });
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

/** A promise with its `open` function, for holding a reply until a test is ready. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}
