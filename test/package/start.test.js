import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { root, run } from './project.js';

test('npm start finds what DuckDB finds in the flights', async () => {
  const output = await run(root, 'npm', ['start']);
  assert.match(output, /^arrow-join: .* 3,000,000 rows, a delay sum of 20,003,603, 370,248 flights from CA\.$/m);
  assert.match(output, /^3,147 airports have no departure\.$/m);
});

test.run();
