/** Gives the Worker of docs/sharded-tables.md the binding that its wrangler configuration describes. */
export default async function setUp(code) {
  return { code, miniflare: { durableObjects: { TABLETS: { className: 'Tablet', useSQLite: true } } } };
}
