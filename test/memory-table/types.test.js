import * as arrow from 'apache-arrow';
import { MemoryTable, toRows } from 'arrow-join';
import { receiveTable, sendTable } from 'arrow-join/ipc';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertRows, cutUp, seeded } from '../support/tables.js';
import { everyType } from './every-type.js';

const SIZES = [{}, { blockRows: 1 }, { blockRows: 7 }, { blockRows: 40 }, { blockBytes: 3000 }];

/** Slices at every bit offset, from tables with dictionaries of their own. */
function blocksFor(seed, words) {
  const next = seeded(seed);
  return [30, 1, 60, 45].flatMap((rows) => cutUp(everyType(rows, next, words), next, 19).batches);
}

for (const [seed, size] of SIZES.entries()) {
  const words = seed % 2 ? 20 : 5000;

  test(`appends carry every type, and snapshots keep their rows, with ${JSON.stringify(size)}`, () => {
    const table = new MemoryTable(size);
    const [expected, snapshots] = [[], []];
    for (const block of blocksFor(seed, words)) {
      table.append(block);
      expected.push(...toRows(block));
      const snapshot = table.snapshot();
      snapshots.push({ snapshot, bytes: arrow.tableToIPC(snapshot), rows: expected.length });
    }
    for (const { snapshot, bytes, rows } of snapshots) {
      assert.is(snapshot.numRows, rows);
      assert.ok(Buffer.from(bytes).equals(arrow.tableToIPC(snapshot)), 'not a byte of a snapshot changes');
    }
    assertRows(snapshots[2].snapshot, expected.slice(0, snapshots[2].rows));
    assertRows(table.snapshot(), expected);
  });

  test(`writers carry every type, with ${JSON.stringify(size)}`, () => {
    const table = new MemoryTable(size);
    const writers = [table.writer(), table.writer()];
    const expected = [[], []];
    blocksFor(seed, words).forEach((block, i) => {
      writers[i % 2].append(block);
      expected[i % 2].push(...toRows(block));
    });
    writers[1].commit();
    writers[0].commit();
    assertRows(table.snapshot(), [...expected[1], ...expected[0]]);
  });

  test(`transfers carry every type, with ${JSON.stringify(size)}`, async () => {
    const blocks = blocksFor(seed, words);
    const expected = blocks.flatMap((block) => toRows(block));
    const bytes = new Uint8Array(await new Response(sendTable(blocks.values(), size)).arrayBuffer());
    assert.equal(toRows(arrow.tableFromIPC(bytes)), expected, "apache-arrow's reader agrees");
    const into = new MemoryTable(size);
    const received = await receiveTable(bytes, { into });
    assertRows(received, expected);
    assertRows(into.snapshot(), expected);
    assertRows(await receiveTable(arrow.tableToIPC(received, 'file')), expected);
  });
}

test.run();
