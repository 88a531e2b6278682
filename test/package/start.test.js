import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { root, run } from './project.js';

test('npm start finds what DuckDB finds in the flights', async () => {
  const output = await run(root, 'npm', ['start']);
  assert.match(output, /^CA {2}370,248 flights, .*\nTX {2}355,905 flights, /m);
  assert.match(output, /^Joined 3,000,000 rows in \d+ ms/m);
});

test.run();
