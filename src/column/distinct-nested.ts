import type { Ptr, Scope } from '../engine/scope.js';
import type { AnyType } from '../types/traits.js';
import { DistinctValues } from './distinct-values.js';
import type { Resident } from './resident.js';

/** A set of values of any one type. A nested value is told apart by the numbers of its parts. */
export class DistinctNested extends DistinctValues {
  readonly #children: DistinctNested[] = [];

  protected override asBytes(scope: Scope, column: Resident): [offsets: Ptr, bytes: Ptr] {
    const { shape, length, values, offsets, children } = column;
    if (children.length === 0) return super.asBytes(scope, column);
    const numbers = children.map((child, i) => {
      this.#children[i] ??= new DistinctNested(this.home);
      return this.#children[i].add(scope, child)[0];
    });
    const ends = [0];
    const words: number[] = [];
    for (let row = 0; row < length; row++) {
      const start = offsets ? scope.word(offsets, row) : row * shape.width;
      if (shape.layout === 'union') {
        const child = (shape.type as AnyType).typeIds.indexOf(scope.arena.bytes[values + row]);
        words.push(child, scope.word(numbers[child], start));
      } else {
        const end = offsets ? scope.word(offsets, row + 1) : start + shape.width;
        for (const child of numbers) for (let item = start; item < end; item++) words.push(scope.word(child, item));
      }
      ends.push(words.length * 4);
    }
    return [scope.copyOf(new Uint32Array(ends)), scope.copyOf(new Uint32Array(words))];
  }
}
