// The little that every call must know about recycling. The pool itself is in buffer-pool.ts, which a program
// carries only if it recycles.

/** Buffers, and Arrow Data, that have more than one holder, and so are never recycled. */
export const shared = new WeakSet<object>();

/** Steps that are skipped until something has been recycled. */
export const recycling: {
  /** An array of `bytes` from the pool, for the caller to overwrite whole. The rest of its buffer is zeros. */
  take?: (bytes: number) => Uint8Array<ArrayBuffer> | undefined;
  /** Refuses Arrow Data that has been recycled. */
  check?: (data: object) => void;
} = {};
