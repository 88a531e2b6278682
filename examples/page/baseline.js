// The pure-JavaScript join never lets the event loop turn, so it runs in a worker, which Cancel can end.
import { receiveTable } from 'arrow-join/ipc';
import { mapJoin } from '../../bench/baseline/map-join.js';

self.onmessage = async ({ data: { streams, options } }) => {
  try {
    const [left, right] = await Promise.all(streams.map((stream) => receiveTable(stream)));
    const start = performance.now();
    const { numRows } = mapJoin(left, right, options);
    self.postMessage({ numRows, ms: performance.now() - start });
  } catch (error) {
    self.postMessage({ failure: error.message });
  }
};
