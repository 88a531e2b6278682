// Sets, indexes, streams and deadlines.
import { isIn, JoinIndex, join, joinStream, toTable } from 'arrow-join';
import { isolated, scaler } from '../support/isolate.js';
import { figure, measure, median, ratio } from '../support/measure.js';
import { BASIC, sparseInts } from '../workloads/basic.js';
import { STRESS } from '../workloads/stress.js';
import { digestTable, lookup } from '../workloads/tables.js';

const MIB = 2 ** 20;

async function membership(n) {
  const { left, right, options } = lookup(n(4e6), n(1e6), sparseInts);
  const inSet = () => {
    const [keys, set] = [left.getChild('k').toArray(), new Set(right.getChild('k').toArray())];
    const found = new Uint8Array(keys.length);
    for (let row = 0; row < keys.length; row++) found[row] = set.has(keys[row]) ? 1 : 0;
    return found;
  };
  const digest = (found) => Array.from(found).reduce((sum, hit, row) => sum + (hit ? row : 0), 0);
  const times = await measure({ ours: () => isIn(left, right, options), set: inSet }, { digest });
  return [
    '`isIn`, 4M keys against 1M, beside a `Set`',
    `${figure(times.ours)} and ${figure(times.set)} ms`,
    `${ratio(times.set / times.ours)} quicker`,
  ];
}

async function indexLookup(n) {
  // Each call looks up other keys, so that the large index is not served from the cache.
  const lookupIn = (rows) => {
    const { left, right, options } = lookup(n(2e5), rows, sparseInts);
    const index = new JoinIndex(right, options);
    const batches = Array.from({ length: Math.ceil(left.numRows / 100) }, (_, i) =>
      toTable(left.slice(100 * i, 100 * i + 100)),
    );
    let call = 0;
    return () => join(batches[call++ % batches.length], index, options);
  };
  const { small, large } = await measure({ small: lookupIn(1000), large: lookupIn(n(1e6)) });
  return [
    '100 rows against a `JoinIndex` of 1M, beside one of 1k',
    `${figure(large * 1000)} and ${figure(small * 1000)} µs`,
    `${ratio(large / small)} the cost`,
  ];
}

/** Runs in a process of its own, so that its memory is all that there is to see. */
export async function longStream(scale) {
  const n = scaler(scale);
  const { left, right, options } = lookup(n(1e5), n(1e5), sparseInts);
  const [batches, each] = [1000, join(left, right, options).numRows];
  const resident = [];
  function* source() {
    for (let i = 0; i < batches; i++) {
      resident.push(process.memoryUsage.rss() / MIB);
      yield left;
    }
  }
  let [rows, peak] = [0, 0];
  const start = performance.now();
  const onStats = ({ peakMemory }) => {
    peak = peakMemory;
  };
  for await (const batch of joinStream(source(), right, { ...options, maxMemory: 32 * MIB, onStats }))
    rows += batch.numRows;
  const ms = performance.now() - start;
  if (rows !== batches * each) throw new Error(`The stream gave ${rows} rows.`);
  const [early, late] = [resident.slice(0, 250), resident.slice(750)].map((some) => Math.max(...some));
  return [
    '`joinStream`, 100M rows past 100k, under 32 MiB',
    `${figure(ms)} ms, holding ${figure(peak / MIB)} MiB`,
    `the process: ${figure(early)} MiB at most in the first quarter, ${figure(late)} in the last`,
  ];
}

async function deadlineCost(n, name) {
  const { left, right, options } = { ...BASIC, ...STRESS }[name](n);
  const contenders = {
    plain: () => join(left, right, options),
    checked: () => join(left, right, { ...options, timeout: 1e6 }),
  };
  const { plain, checked } = await measure(contenders, { digest: digestTable, rounds: 61 });
  return [`${name}, with a \`timeout\``, 'beside the same without', `${ratio(checked / plain)} the time`];
}

function overshoot(n, scale) {
  const { left, right, options } = STRESS['40M x 4M'](n);
  const timeout = 50 * scale;
  const late = Array.from({ length: 15 }, () => {
    const start = performance.now();
    try {
      join(left, right, { ...options, timeout });
    } catch (error) {
      if (error.code === 'TIMEOUT_EXCEEDED') return performance.now() - start - timeout;
    }
    throw new Error('The join did not time out.');
  });
  return [
    'A 50 ms `timeout` on the 40M x 4M join',
    `${figure(median(late))} ms late`,
    `${figure(Math.max(...late))} ms at worst, of 15`,
  ];
}

export default async function streams({ scale }) {
  const n = scaler(scale);
  const rows = [
    await membership(n),
    await indexLookup(n),
    isolated(import.meta.url, 'longStream', scale),
    await deadlineCost(n, '4M x 100k dense int32'),
    await deadlineCost(n, '4M x 100k, 1% match'),
    overshoot(n, scale),
  ];
  return [{ title: 'Sets, indexes, streams and deadlines', columns: ['Work', 'Measured', 'Result'], rows }];
}
