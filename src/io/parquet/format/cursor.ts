import { damaged } from './damage.js';

/** A position in some bytes. It has the shape of hyparquet's DataReader. */
export class Cursor {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  offset = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Bytes not yet read. */
  get left(): number {
    return this.bytes.length - this.offset;
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    if (!(length >= 0 && length <= this.left)) damaged('it claims more bytes than it has');
    this.offset += length;
    return this.offset - length;
  }

  /** The next `length` bytes, not copied. */
  take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.offset);
  }

  /** The next byte. */
  byte(): number {
    return this.view.getUint8(this.offset++);
  }

  /** The bytes that follow their own 32-bit length. */
  counted(): Uint8Array {
    return this.take(this.view.getUint32(this.skip(4), true));
  }

  /** An unsigned varint of up to 64 bits. It is exact below 2^53. */
  varint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return damaged('a number in it never ends');
  }
}
