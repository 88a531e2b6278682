// The rows of bench/suites/sharded.js, which its Worker and its check both make.
export const CUSTOMERS = 1_000_000;
/** A prime, so that multiplying by it visits every id once, in an order that spreads each batch over all tablets. */
const STRIDE = 1_299_709;

/** Rows [start, end) of `rows` orders. With a `stride` of 1, they come in the order of their ids. */
export function ordersOf(rows, start, end, stride = STRIDE) {
  const id = new Int32Array(end - start).map((_, i) => ((start + i) * stride) % rows);
  return {
    id,
    customer: id.map((value) => (value * 31) % CUSTOMERS),
    amount: Float64Array.from(id, (value) => value % 100),
  };
}

function spread(name, count, span) {
  const keys = new Int32Array(count).map((_, i) => Math.floor((i * span) / count));
  return { [name]: keys, weight: Float64Array.from(keys) };
}

/** Each join's right side and options, given the number of orders. The first three have 10,000 right rows. */
export const RIGHT_SIDES = {
  broadcast: () => ({ right: spread('customer', 10_000, CUSTOMERS), options: { on: 'customer' } }),
  in: () => ({ right: spread('customer', 10_000, 1000), options: { on: 'customer', how: 'semi' } }),
  routed: (rows) => ({ right: spread('id', 10_000, rows), options: { on: 'id' } }),
  point: () => ({ right: spread('id', 10, 10), options: { on: 'id' } }),
};

export const REGIONS = 50;

/** 10,000 customers, each in one of the regions. */
export function regionsOf() {
  const { customer } = spread('customer', 10_000, CUSTOMERS);
  return { customer, region: customer.map((_, i) => i % REGIONS) };
}

/** The order that is looked up and then deleted. */
export const wantedId = (rows) => Math.floor(rows / 3);
