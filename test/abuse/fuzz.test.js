import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fuzz } from './fuzz.js';

test('damaged input of every kind ends in a result or an ArrowJoinError, and the next call works', async () => {
  const { outcomes, faults } = await fuzz(2500, 1);
  assert.is(faults.length, 0, faults.slice(0, 5).join('\n'));
  for (const kind of ['arrow', 'ipc', 'parquet', 'json']) {
    assert.ok(outcomes[kind].result > 0 && outcomes[kind].BAD_DATA > 0, `${kind} is both read and refused`);
  }
});

test.run();
