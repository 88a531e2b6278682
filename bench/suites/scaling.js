// Threads, memory, the first call, and growth with size.
import { join, joinAsync } from 'arrow-join';
import { HAVE_PEERS, isolated, scaler } from '../support/isolate.js';
import { figure, measure, median, ratio } from '../support/measure.js';
import { BASIC, dense, sparseInts, sparseLongs } from '../workloads/basic.js';
import { H2O } from '../workloads/h2o.js';
import { digestTable, lookup } from '../workloads/tables.js';

const MIB = 2 ** 20;
const WORKLOADS = { ...BASIC, ...H2O, '1M x 100k sparse int32': (n) => lookup(n(1e6), n(1e5), sparseInts) };
const bytesOf = (table) => table.data.reduce((bytes, data) => bytes + data.byteLength, 0);

export async function timeThreads(name, scale) {
  const { left, right, options } = WORKLOADS[name](scaler(scale));
  const on = (threads) => () => joinAsync(left, right, { ...options, threads });
  const { one, two, auto } = await measure(
    { one: on(1), two: on(2), auto: on('auto') },
    { digest: digestTable, rounds: 11 },
  );
  return [name, figure(one), ratio(one / two), ratio(one / auto)];
}

/** The first join of a process. WebAssembly memory never shrinks, so its size afterwards is its peak. */
export function firstCall(name, scale) {
  const { left, right, options } = WORKLOADS[name](scaler(scale));
  const memories = [];
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct: (Memory, args) => memories[memories.push(new Memory(...args)) - 1],
  });
  const start = performance.now();
  const output = bytesOf(join(left, right, options));
  const ms = performance.now() - start;
  const [inputs, working] = [
    bytesOf(left) + bytesOf(right),
    memories.reduce((bytes, { buffer }) => bytes + buffer.byteLength, 0),
  ];
  return [name, figure(inputs / MIB), figure(output / MIB), figure(working / MIB), ratio(working / inputs), figure(ms)];
}

export async function timeGrowth(shape, scale) {
  const [keysOf, share] = {
    'N x N/40 dense int32': [dense, 40],
    'N x N/10 sparse int32': [sparseInts, 10],
    'N x N int64': [sparseLongs, 1],
  }[shape];
  const n = scaler(scale);
  const sizes = [1e6, 4e6, 1e7, ...(share > 1 ? [4e7] : [])];
  const contenders = sizes.map((rows) => {
    const { left, right, options } = lookup(n(rows), n(rows / share), keysOf);
    return [rows, () => join(left, right, options)];
  });
  const times = await measure(Object.fromEntries(contenders));
  const step = (rows) =>
    times[10 * rows]
      ? `${ratio(times[10 * rows] / times[rows])} (${figure(times[rows])} to ${figure(times[10 * rows])} ms)`
      : '';
  return [shape, step(1e6), step(4e6)];
}

function startUp() {
  const url = new URL('../support/start-up.js', import.meta.url);
  const samples = Array.from({ length: 9 }, () =>
    ['arrowJoin', ...(HAVE_PEERS ? ['duckDbWasm'] : [])].map((name) => isolated(url, name)),
  );
  const [ours, theirs] = samples[0].map((_, i) => median(samples.map((sample) => sample[i])));
  return {
    title: 'From import to first result',
    note: 'In a new process, with the import of apache-arrow and the compiling of WebAssembly included.',
    columns: ['Engine', 'ms', 'Relative'],
    rows: [
      ['arrow-join', figure(ours), '1x'],
      ...(theirs ? [['DuckDB-Wasm', figure(theirs), ratio(theirs / ours)]] : []),
    ],
  };
}

export default function scaling({ scale, only = '' }) {
  const each = (name, cases) => cases.map((one) => isolated(import.meta.url, name, one, scale));
  const large = [...Object.keys(BASIC).slice(1), 'H2O big on id3'];
  const sections = {
    threads: () => ({
      title: 'Threads',
      note: '`joinAsync`, with the gain over one thread.',
      columns: ['Workload', 'One thread, ms', 'Two', "`'auto'`"],
      rows: each('timeThreads', ['1k x 100', '1M x 100k sparse int32', ...large]),
    }),
    memory: () => ({
      title: 'Memory, and the first call',
      note: 'Working memory is all the WebAssembly memory that the join took. The first call of a process also compiles the kernels and touches every page for the first time.',
      columns: ['Workload', 'Inputs, MiB', 'Output, MiB', 'Working, MiB', 'Working over inputs', 'First call, ms'],
      rows: each('firstCall', large),
    }),
    startUp,
    growth: () => ({
      title: 'Ten times the rows',
      columns: ['Shape', 'N from 1M to 10M', 'N from 4M to 40M'],
      rows: each('timeGrowth', ['N x N/40 dense int32', 'N x N/10 sparse int32', 'N x N int64']),
    }),
  };
  return Object.entries(sections).flatMap(([name, make]) => (name.includes(only) ? [make()] : []));
}
