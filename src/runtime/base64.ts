/** How many bytes go to one call of String.fromCharCode, which takes them as arguments. */
const STEP_BYTES = 2 ** 13;

/** Bytes as base64. */
export function toBase64(bytes: Uint8Array): string {
  let text = '';
  for (let at = 0; at < bytes.length; at += STEP_BYTES)
    text += String.fromCharCode(...bytes.subarray(at, at + STEP_BYTES));
  return btoa(text);
}

/** The bytes of a string that has one character for each, as `atob` returns. */
export function bytesOfBinary(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  // Several times quicker than Uint8Array.from, and decoding the kernels is most of the time to a first result.
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Base64 as bytes, or undefined for other text. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  try {
    return bytesOfBinary(atob(text));
  } catch {
    return undefined;
  }
}
