import { base64 } from '../generated/kernels-shared-base64.js';
import { compileBase64 } from './compile.js';

let module: WebAssembly.Module | undefined;

/** The kernels as built for shared memory. */
export function sharedModule(): WebAssembly.Module {
  module ??= compileBase64(base64);
  return module;
}
