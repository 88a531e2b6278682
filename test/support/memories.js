/**
 * Runs `action`, which may be asynchronous, and gives its result with a WeakRef to each WebAssembly memory that was
 * made meanwhile.
 */
export async function watchMemories(action) {
  const { Memory } = WebAssembly;
  const memories = [];
  WebAssembly.Memory = new Proxy(Memory, {
    construct(_, args) {
      const memory = new Memory(...args);
      memories.push(new WeakRef(memory));
      return memory;
    },
  });
  try {
    return [await action(), memories];
  } finally {
    WebAssembly.Memory = Memory;
  }
}

/** The bytes of those of `memories` that a garbage collection leaves. */
export async function liveBytes(memories) {
  // V8's optimizing compiler holds on to objects while it works on another thread, so one collection may not be enough.
  for (let round = 0; round < 3; round++) {
    await new Promise(setImmediate);
    globalThis.gc();
  }
  return memories.reduce((total, memory) => total + (memory.deref()?.buffer.byteLength ?? 0), 0);
}
