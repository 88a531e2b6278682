import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { soak } from './soak.js';

test('mixed calls, timeouts and aborts leave no timer, listener, worker or memory behind', async () => {
  const { outcomes, started, left } = await soak(4000, 1);
  assert.equal(Object.keys(outcomes).sort(), ['LIMIT_EXCEEDED', 'TIMEOUT_EXCEEDED', 'aborted', 'result']);
  assert.ok(started > 0);
  assert.equal(left, { timers: 0, listeners: 0, workers: 0, bytes: 0 });
});

test.run();
