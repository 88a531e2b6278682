import { bytesOfBinary } from './base64.js';

/** A WebAssembly module of kernels, as the build generates it. `Exports` describes its functions. */
export interface KernelModule<Exports = unknown> {
  /** Its bytes in base64; or the compiled module in workerd, which refuses to compile bytes. */
  readonly code: string | WebAssembly.Module;
  /** Never set: it only carries the type. */
  readonly exports?: Exports;
}

/**
 * The import section of every kernel module, which asks for one memory, and the same for a shared memory of up to
 * 4 GiB. Nothing else differs between the two builds, so only the first is shipped. The build checks that it is there.
 */
const PLAIN_IMPORTS = '\x02\x0f\x01\x03env\x06memory\x02\x00\x01';
const SHARED_IMPORTS = '\x02\x12\x01\x03env\x06memory\x02\x03\x01\x80\x80\x04';

const plainModules = new Map<KernelModule, WebAssembly.Module>();
const sharedModules = new Map<KernelModule, WebAssembly.Module>();

/** Compiles a module on its first use, for plain or for shared memory. */
export function compile(module: KernelModule, shared = false): WebAssembly.Module {
  const cache = shared ? sharedModules : plainModules;
  let compiled = cache.get(module);
  if (!compiled) {
    const binary = atob(module.code as string);
    compiled = new WebAssembly.Module(bytesOfBinary(shared ? binary.replace(PLAIN_IMPORTS, SHARED_IMPORTS) : binary));
    cache.set(module, compiled);
  }
  return compiled;
}
