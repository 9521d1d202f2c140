/** BLAKE3, with a domain for each use, so that a hash made for one purpose cannot pass for another. */

import { blake3 } from "@noble/hashes/blake3.js";
import { briefConcat, concat, utf8 } from "./bytes.ts";

export const ZERO = new Uint8Array(32);

const prefixes = new Map<string, Uint8Array>();

export function prefix(domain: string): Uint8Array {
  const bytes = prefixes.get(domain) ?? utf8(`forward-league/1/${domain}\n`);
  prefixes.set(domain, bytes);
  return bytes;
}

export function digest(domain: string, ...parts: Uint8Array[]): Uint8Array {
  return blake3(briefConcat(prefix(domain), ...parts));
}

export function derive(domain: string, key: Uint8Array, data: Uint8Array = new Uint8Array()): Uint8Array {
  return blake3(concat(prefix(domain), data), { key });
}
