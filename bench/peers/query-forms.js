// The jobs of bench/workloads/queries.js for Polars and Arquero. Both get floats in place of decimals, which suits them.
// Arquero has no planner, so each filter and column list is put where it does the most good.

const DAY = 86_400_000;
const days = (date) => Date.parse(date) / DAY;

export function polarsJobs(pl) {
  const { col } = pl;
  const day = (name) => col(name).cast(pl.Int32);
  const between = (name, from, to) =>
    day(name)
      .gtEq(days(from))
      .and(day(name).lt(days(to)));
  const on = (leftOn, rightOn, how = 'inner') => ({ leftOn, rightOn, how });
  const discounted = col('l_extendedprice').mul(pl.lit(1).sub(col('l_discount')));
  const revenue = discounted.sum().alias('revenue');
  const n = pl.len().alias('n');
  return {
    Q1: ({ lineitem }) =>
      lineitem
        .filter(day('l_shipdate').ltEq(days('1998-09-02')))
        .groupBy(['l_returnflag', 'l_linestatus'])
        .agg(
          col('l_quantity').sum(),
          col('l_extendedprice').sum(),
          revenue,
          discounted.mul(col('l_tax').add(1)).sum().alias('charge'),
          ...['l_quantity', 'l_extendedprice', 'l_discount'].map((name) => col(name).mean().alias(`mean ${name}`)),
          n,
        )
        .sort(['l_returnflag', 'l_linestatus']),
    Q3: ({ lineitem, orders, customer }) =>
      customer
        .filter(col('c_mktsegment').eq(pl.lit('BUILDING')))
        .join(orders.filter(day('o_orderdate').lt(days('1995-03-15'))), on('c_custkey', 'o_custkey'))
        .join(lineitem.filter(day('l_shipdate').gt(days('1995-03-15'))), on('o_orderkey', 'l_orderkey'))
        .groupBy(['o_orderkey', 'o_orderdate', 'o_shippriority'])
        .agg(revenue)
        .sort(['revenue', 'o_orderkey'], [true, false])
        .limit(10)
        .select('o_orderkey', 'revenue'),
    Q4: ({ lineitem, orders }) =>
      orders
        .filter(between('o_orderdate', '1993-07-01', '1993-10-01'))
        .join(lineitem.filter(col('l_commitdate').lt(col('l_receiptdate'))), on('o_orderkey', 'l_orderkey', 'semi'))
        .groupBy('o_orderpriority')
        .agg(n)
        .sort('o_orderpriority'),
    Q5: ({ lineitem, orders, customer, supplier, nation, region }) =>
      region
        .filter(col('r_name').eq(pl.lit('ASIA')))
        .join(nation, on('r_regionkey', 'n_regionkey'))
        .join(customer, on('n_nationkey', 'c_nationkey'))
        .join(orders.filter(between('o_orderdate', '1994-01-01', '1995-01-01')), on('c_custkey', 'o_custkey'))
        .join(lineitem, on('o_orderkey', 'l_orderkey'))
        .join(supplier, on(['l_suppkey', 'n_nationkey'], ['s_suppkey', 's_nationkey']))
        .groupBy('n_name')
        .agg(revenue)
        .sort('revenue', true),
    Q13: ({ customer, orders }) =>
      customer
        .join(orders.filter(col('o_orderpriority').neq(pl.lit('1-URGENT'))), on('c_custkey', 'o_custkey', 'left'))
        .groupBy('c_custkey')
        .agg(col('o_orderkey').count().alias('orders'))
        .groupBy('orders')
        .agg(n)
        .sort(['n', 'orders'], [true, true]),
    groups: ({ lineitem }) =>
      lineitem
        .groupBy(['l_partkey', 'l_quantity'])
        .agg(n, col('l_linenumber').sum().alias('lines'))
        .sort(['lines', 'l_partkey', 'l_quantity'], [true, false, false])
        .limit(100),
    flights: ({ flights, airports }) =>
      flights
        .join(airports, on('origin', 'iata'))
        .groupBy('state')
        .agg(n, col('delay').mean())
        .sort(['n', 'state'], [true, false]),
  };
}

/** Arquero compiles the text of its expressions, and gives a date as milliseconds. */
export function arqueroJobs({ desc, op }) {
  const between = (name, from, to) => `d.${name} >= ${Date.parse(from)} && d.${name} < ${Date.parse(to)}`;
  const discounted = 'd.l_extendedprice * (1 - d.l_discount)';
  const revenue = `op.sum(${discounted})`;
  const prices = ['l_extendedprice', 'l_discount'];
  return {
    Q1: ({ lineitem }) =>
      lineitem
        .filter(`d.l_shipdate <= ${Date.parse('1998-09-02')}`)
        .groupby('l_returnflag', 'l_linestatus')
        .rollup({
          quantity: op.sum('l_quantity'),
          price: op.sum('l_extendedprice'),
          revenue,
          charge: `op.sum(${discounted} * (1 + d.l_tax))`,
          meanQuantity: op.mean('l_quantity'),
          meanPrice: op.mean('l_extendedprice'),
          meanDiscount: op.mean('l_discount'),
          n: op.count(),
        })
        .orderby('l_returnflag', 'l_linestatus'),
    Q3: ({ lineitem, orders, customer }) =>
      lineitem
        .filter(`d.l_shipdate > ${Date.parse('1995-03-15')}`)
        .select('l_orderkey', prices)
        .join(
          orders
            .filter(`d.o_orderdate < ${Date.parse('1995-03-15')}`)
            .semijoin(customer.filter("d.c_mktsegment === 'BUILDING'"), ['o_custkey', 'c_custkey'])
            .select('o_orderkey', 'o_orderdate', 'o_shippriority'),
          ['l_orderkey', 'o_orderkey'],
        )
        .groupby('l_orderkey', 'o_orderdate', 'o_shippriority')
        .rollup({ revenue })
        .ungroup()
        .orderby(desc('revenue'), 'l_orderkey')
        .slice(0, 10)
        .select('l_orderkey', 'revenue'),
    Q4: ({ lineitem, orders }) =>
      orders
        .filter(between('o_orderdate', '1993-07-01', '1993-10-01'))
        .semijoin(lineitem.filter('d.l_commitdate < d.l_receiptdate'), ['o_orderkey', 'l_orderkey'])
        .groupby('o_orderpriority')
        .count()
        .orderby('o_orderpriority'),
    Q5: ({ lineitem, orders, customer, supplier, nation, region }) => {
      const nations = nation.semijoin(region.filter("d.r_name === 'ASIA'"), ['n_regionkey', 'r_regionkey']);
      const customers = customer
        .select('c_custkey', 'c_nationkey')
        .join(nations.select('n_nationkey', 'n_name'), ['c_nationkey', 'n_nationkey']);
      const wanted = orders
        .filter(between('o_orderdate', '1994-01-01', '1995-01-01'))
        .select('o_orderkey', 'o_custkey')
        .join(customers, ['o_custkey', 'c_custkey']);
      return lineitem
        .select('l_orderkey', 'l_suppkey', prices)
        .join(wanted, ['l_orderkey', 'o_orderkey'])
        .semijoin(supplier, [
          ['l_suppkey', 'n_nationkey'],
          ['s_suppkey', 's_nationkey'],
        ])
        .groupby('n_name')
        .rollup({ revenue })
        .orderby(desc('revenue'));
    },
    Q13: ({ customer, orders }) =>
      customer
        .select('c_custkey')
        .join_left(orders.filter("d.o_orderpriority !== '1-URGENT'").select('o_orderkey', 'o_custkey'), [
          'c_custkey',
          'o_custkey',
        ])
        .groupby('c_custkey')
        .rollup({ orders: op.valid('o_orderkey') })
        .groupby('orders')
        .count()
        .orderby(desc('count'), desc('orders')),
    groups: ({ lineitem }) =>
      lineitem
        .groupby('l_partkey', 'l_quantity')
        .rollup({ n: op.count(), lines: op.sum('l_linenumber') })
        .ungroup()
        .orderby(desc('lines'), 'l_partkey', 'l_quantity')
        .slice(0, 100),
    flights: ({ flights, airports }) =>
      flights
        .select('origin', 'delay')
        .join(airports.select('iata', 'state'), ['origin', 'iata'])
        .groupby('state')
        .rollup({ n: op.count(), delay: op.mean('delay') })
        .orderby(desc('n'), 'state'),
  };
}
