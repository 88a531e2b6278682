import { brotliCompressSync, gzipSync } from 'node:zlib';
import lz4 from 'lz4js';
import xxh32 from 'lz4js/xxh32.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Context } from '../../../dist/engine/context.js';
import { brotli as brotliInArena } from '../../../dist/io/codecs/brotli.js';
import { crc32 } from '../../../dist/io/codecs/crc32.js';
import { gzip as gzipInArena } from '../../../dist/io/codecs/gzip.js';
import { lz4Frame, lz4Legacy, lz4Raw } from '../../../dist/io/codecs/lz4.js';
import { snappy as snappyInArena } from '../../../dist/io/codecs/snappy.js';
import { zstd } from '../../../dist/io/codecs/zstd.js';
import { throwsCode } from '../../support/errors.js';
import { seeded } from '../../support/tables.js';

/** A decoder that works in an arena, as a function from bytes to bytes. */
const outside = (codec) => (input, length) =>
  new Context().run(function* (scope) {
    return scope.read(yield* codec(scope, input, length), length);
  });
const [brotli, gzip, snappy] = [brotliInArena, gzipInArena, snappyInArena].map(outside);

const text = Buffer.from('one two three, '.repeat(20));
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const same = (actual, expected) => assert.ok(Buffer.from(expected).equals(actual));

// "ab", a match of 8 bytes from 2 back, and "cdefg".
const LZ4_BLOCK = bytes([0x24], 'ab', [2, 0, 0x50], 'cdefg');
// A frame of one block that repeats "z" 200 times.
const ZSTD_FRAME = bytes([0x28, 0xb5, 0x2f, 0xfd, 0x20, 200, 0x43, 0x06, 0], 'z');

const hashOf = (part) => xxh32.hash(0, part, 0, part.length);
const word = (value) => new Uint8Array(Uint32Array.of(value).buffer);
const checked = (header, block) => bytes(word(header), block, word(hashOf(block)));
const CHECKED_FRAME = bytes(
  [4, 0x22, 0x4d, 0x18, 0x54, 0x40, hashOf(bytes([0x54, 0x40])) >> 8],
  checked(0x80000004, bytes('wxyz')),
  checked(5, bytes([0, 4, 0, 0x10], '!')),
  word(0),
  word(hashOf(bytes('wxyzwxyz!'))),
);

const CASES = [
  ['gzip', gzip, gzipSync(text), text],
  ['gzip in two members', gzip, bytes(gzipSync(text), gzipSync('end')), bytes(text, 'end')],
  ['Brotli', brotli, brotliCompressSync(text), text],
  ['Snappy', snappy, bytes([10, 4], 'ab', [0x11, 2]), 'ababababab'],
  ['Zstandard', zstd, ZSTD_FRAME, 'z'.repeat(200)],
  ['Zstandard in two frames', zstd, bytes(ZSTD_FRAME, ZSTD_FRAME), 'z'.repeat(400)],
  ['an LZ4 frame', lz4Frame, lz4.compress(text), text],
  ['an LZ4 frame with checksums, whose block refers to the one before', lz4Frame, CHECKED_FRAME, 'wxyzwxyz!'],
  ['a bare LZ4 block', lz4Raw, LZ4_BLOCK, 'abababababcdefg'],
  ['legacy LZ4 from Hadoop', lz4Legacy, bytes([0, 0, 0, 15, 0, 0, 0, 11], LZ4_BLOCK), 'abababababcdefg'],
  ['legacy LZ4 as a bare block', lz4Legacy, LZ4_BLOCK, 'abababababcdefg'],
  ['legacy LZ4 as a frame', lz4Legacy, lz4.compress(text), text],
];

for (const [name, codec, input, expected] of CASES) {
  test(`reads ${name} into an aligned buffer`, () => {
    const output = codec(input, expected.length);
    same(output, expected);
    assert.is(output.byteOffset, 0);
  });

  test(`${name}, cut short, is BAD_DATA, and the next call works`, () => {
    throwsCode(() => codec(input.subarray(0, (input.length >> 1) - 1), expected.length), 'BAD_DATA');
    same(codec(input, expected.length), expected);
  });

  test(`${name}, damaged at any byte, gives the length asked for or BAD_DATA`, () => {
    for (let at = 0; at < input.length; at++) {
      const damaged = Uint8Array.from(input, (byte, i) => (i === at ? ~byte : byte));
      try {
        assert.is(codec(damaged, expected.length).buffer.byteLength, expected.length);
      } catch (error) {
        assert.is(error.code, 'BAD_DATA', error.stack);
      }
    }
  });
}

test('data that holds more than it claims never grows the output', () => {
  const zeros = Buffer.alloc(1 << 22);
  throwsCode(() => gzip(gzipSync(zeros), 10), 'BAD_DATA');
  assert.is(brotli(brotliCompressSync(zeros), 10).buffer.byteLength, 10);
  throwsCode(() => zstd(ZSTD_FRAME, 10), 'BAD_DATA');
  throwsCode(() => lz4Raw(LZ4_BLOCK, 10), 'BAD_DATA');
});

test('one flipped bit in data that has a checksum never gives other bytes', () => {
  for (const [codec, input, expected] of [
    [gzip, gzipSync(text), text],
    [gzip, bytes(gzipSync(text), gzipSync('end')), bytes(text, 'end')],
    [lz4Frame, CHECKED_FRAME, 'wxyzwxyz!'],
  ]) {
    for (let bit = 0; bit < input.length * 8; bit++) {
      const flipped = Uint8Array.from(input, (byte, i) => (i === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte));
      try {
        same(codec(flipped, expected.length), expected);
      } catch (error) {
        assert.is(error.code, 'BAD_DATA', `bit ${bit}: ${error.stack}`);
      }
    }
  }
});

test('the CRC of any length is the one that gzip stores', () => {
  const next = seeded(5);
  for (const length of [0, 1, 599, 600, 601, 615, 616, 617, 1300, 2 ** 18, 2 ** 18 + 3, 700_001]) {
    const data = Uint8Array.from({ length }, () => next(256));
    const packed = gzipSync(data, { level: 0 });
    assert.is(
      new Context().run((scope) => crc32(scope, data)),
      packed.readInt32LE(packed.length - 8),
    );
  }
});

test("Hadoop's LZ4 may put several blocks after one length", () => {
  const block = bytes([0, 0, 0, 11], LZ4_BLOCK);
  same(lz4Legacy(bytes([0, 0, 0, 30], block, block, [0, 0, 0, 15], block), 45), 'abababababcdefg'.repeat(3));
});

test('a Brotli copy from a distance of 0 is BAD_DATA', () => {
  throwsCode(
    () => brotli(Buffer.from('8bef000020017ee0e100eec38f541be0004e0040a26e91de6a1803', 'hex'), 480),
    'BAD_DATA',
  );
});

test.run();
