import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Context } from '../../dist/engine/context.js';
// The bundle for Node has arenas of its own, which this Context would never see.
import { Deadline, join } from '../../dist/index.js';
import { throwsCode } from '../support/errors.js';
import { rowNumbers } from '../support/reference.js';

test('closing a scope frees a child that was closed and used again', () => {
  const scope = new Context();
  const child = scope.child();
  const grandchild = child.child();
  grandchild.alloc(100);
  child.close();
  grandchild.alloc(200);
  child.alloc(300);
  scope.close();
  assert.is(scope.budget.held, 0);
});

test('a join that stops at any step leaves its arena empty', () => {
  const firstFree = () => {
    const scope = new Context();
    const ptr = scope.alloc(2 ** 23);
    scope.close();
    return ptr;
  };
  const table = { k: rowNumbers(70_000).map((row) => row * 1001), v: new Float64Array(70_000) };
  const expected = firstFree();
  for (const strategy of ['hash', 'radix']) {
    let readings = 0;
    join(table, table, { on: 'k', strategy, deadline: new Deadline(1e9, { now: () => readings++ }) });
    for (let checks = 1; checks < readings; checks += 2) {
      let time = 0;
      const deadline = new Deadline(checks, { now: () => time++ });
      throwsCode(() => join(table, table, { on: 'k', strategy, deadline }), 'TIMEOUT_EXCEEDED');
      assert.is(firstFree(), expected, `${strategy}, after ${checks} checks`);
    }
  }
});

test.run();
