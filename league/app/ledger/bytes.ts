import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { Corrupt } from "./errors.ts";

export { equalBytes as equal } from "@noble/curves/utils.js";
export { bytesToHex as toHex, concatBytes as concat, randomBytes } from "@noble/hashes/utils.js";

export const utf8 = utf8ToBytes;
export const toBase64 = base64.encode;

/** Standard and padded, with no stray bits. `part` is what a message calls the place of the text. */
export function fromBase64(text: string, part = "content"): Uint8Array {
  try {
    return base64.decode(text);
  } catch {
    throw new Corrupt(`its ${part} holds text that is not base64`);
  }
}

const scratch = new Uint8Array(4096);

/** As `concat`, but the next call overwrites the result. Allocating a short buffer costs more than hashing it. */
export function briefConcat(...parts: Uint8Array[]): Uint8Array {
  let length = 0;
  for (const part of parts) {
    if (length + part.length > scratch.length) return concatBytes(...parts);
    scratch.set(part, length);
    length += part.length;
  }
  return scratch.subarray(0, length);
}

export function toText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
