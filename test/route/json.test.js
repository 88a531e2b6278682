import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { ArrowJoinError, RangeRouter, toTable } from 'arrow-join';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwsCode } from '../support/errors.js';
import { rawVector } from '../support/tables.js';
import { KINDS } from './keys.js';

const text = readFileSync(new URL('ranges-v1.json', import.meta.url), 'utf8');

test('the stored copy of version 1 reads exactly, and is written back the same', () => {
  const router = RangeRouter.fromJSON(JSON.parse(text));
  assert.equal(router.boundaries, [
    [null, '-0.01', -Infinity, new Uint8Array(0), '', -1n, false],
    [-(2n ** 63n), null, 0.1, Uint8Array.of(0, 255), 'é', null, null],
    [2n ** 53n + 1n, '123456789012345678901234567890123456.78', NaN, null, '😀', 1_700_000_000_000_000_001n, true],
    [2n ** 63n - 1n, '0.00', Infinity, null, null, 0n, true],
  ]);
  assert.equal(JSON.parse(JSON.stringify(router)), JSON.parse(text));
});

test('version 1 of every type opens whole: it is written back the same, and each boundary starts its range', () => {
  const copies = JSON.parse(readFileSync(new URL('ranges-v1-every-type.json', import.meta.url), 'utf8'));
  for (const [index, stored] of copies.entries()) {
    const router = RangeRouter.fromJSON(stored);
    assert.equal(JSON.parse(JSON.stringify(router)), stored);
    const column = toTable({ key: router.boundaries.flat() }, { types: { key: KINDS[index].type } }).getChild('key');
    assert.equal(
      [...router.route([column])],
      stored.boundaries.map((_, i) => i + 1),
    );
  }
});

test('a boundary that is not valid UTF-8 survives', () => {
  const props = { length: 2, valueOffsets: Int32Array.of(0, 1, 2), data: Uint8Array.of(0xfe, 0xff) };
  const column = rawVector({ type: new arrow.Utf8(), ...props });
  const router = RangeRouter.fromJSON(JSON.parse(JSON.stringify(RangeRouter.balanced([column], 2))));
  assert.equal([...router.route([column])], [0, 1]);
});

test('an unknown version is refused', () => {
  throwsCode(() => RangeRouter.fromJSON({ ...JSON.parse(text), version: 2 }), 'BAD_DATA', /version 2.*reads 1/);
  throwsCode(() => RangeRouter.fromJSON(text), 'BAD_DATA', /parsed object/);
  throwsCode(() => RangeRouter.fromJSON({}), 'BAD_DATA', /no version/);
});

test('a wrong value in any place gives a working router or an ArrowJoinError', () => {
  const wrong = [
    undefined,
    null,
    true,
    -1,
    0,
    1.5,
    7,
    1e300,
    '',
    'x',
    '9'.repeat(70),
    'Dictionary',
    'constructor',
    '\ud800',
  ];
  wrong.push([], [[]], {}, { base64: '*' }, { name: 'Int' }, { name: 'FixedSizeBinary', byteWidth: 2 ** 30 });
  const json = JSON.parse(text);
  let refused = 0;
  const vary = (parent) => {
    for (const [key, value] of Object.entries(parent)) {
      for (parent[key] of wrong) {
        try {
          const router = RangeRouter.fromJSON(json);
          assert.is(RangeRouter.fromJSON(router.toJSON()).size, router.boundaries.length + 1);
        } catch (error) {
          assert.instance(error, ArrowJoinError, error.stack);
          refused++;
        }
      }
      parent[key] = value;
      if (typeof value === 'object' && value !== null) vary(value);
    }
  };
  vary(json);
  assert.ok(refused > 500);
});

test.run();
