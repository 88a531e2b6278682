/** Compiles a WebAssembly module that the build has inlined. */
export function compileBase64(base64: string): WebAssembly.Module {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  // Several times quicker than Uint8Array.from, and this is most of the time to a first result.
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new WebAssembly.Module(bytes);
}
