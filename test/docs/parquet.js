// Serves the files, and the bucket, that docs/parquet.md reads.
import { parquet } from '../io/parquet/support/files.js';
import { gate, withServer } from '../io/parquet/support/server.js';

const sales = (ids) => parquet({ id: ['INT32', ids], amount: ['DOUBLE', ids.map((id) => id * 10)] });
const FILES = { 'sales/year=2023/part-0.parquet': sales([1, 2]), 'sales/year=2024/part-0.parquet': sales([3, 4]) };
const OBJECTS = Object.entries(FILES).map(
  ([key, { length }]) => `<Contents><Key>${key}</Key><Size>${length}</Size></Contents>`,
);
const LISTING = { status: 200, body: Buffer.from(`<ListBucketResult>${OBJECTS.join('')}</ListBucketResult>`) };

export default async function setUp(code) {
  const [ready, done] = [gate(), gate()];
  const script = (_, { path }) => (path === '' ? LISTING : undefined);
  withServer(FILES, script, ({ url }) => ready.open(url('')) ?? done);
  const local = code.replace(/https:\/\/(data\.example\.com\/|my-bucket[\w.-]+)/g, await ready);
  return { code: local, close: done.open, miniflare: { r2Buckets: ['BUCKET'] } };
}
