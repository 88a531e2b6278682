/** Gives the Workers of docs/workers.md the binding that its wrangler configuration describes. */
export default async function setUp(code) {
  const durableObjects = { TABLETS: { className: 'Tablet', useSQLite: true } };
  return { code, miniflare: code.includes('Tablet') ? { durableObjects } : {} };
}
