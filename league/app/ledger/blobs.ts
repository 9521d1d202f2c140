/** Reads blobs, and checks each against the digest that names it. */

import { equal, toHex } from "./bytes.ts";
import { Corrupt, Missing, Unavailable } from "./errors.ts";
import { digest } from "./hashing.ts";
import { isPage, type Source } from "./sources.ts";

const MAX_BLOB_BYTES = 128 * 2 ** 20;
/** Small records can name large blobs again and again, in an order that no cache would catch. */
const MAX_READ_BYTES = 2_048 * 2 ** 20;
const CACHED_BLOBS = 4;

export async function readBlob(source: Source, wanted: Uint8Array): Promise<Uint8Array> {
  const path = `blobs/${toHex(wanted).slice(0, 2)}/${toHex(wanted)}`;
  const blob = await source.read(path, MAX_BLOB_BYTES);
  if (blob && equal(digest("blob", blob), wanted)) return blob;
  if (!blob || isPage(blob)) throw new Missing(`The league's ${path} is missing.`);
  throw new Corrupt(`its file ${path} does not have the hash that names it`);
}

export class BlobCache {
  /** By digest, with the most recently wanted last. */
  private readonly recent = new Map<string, Promise<Uint8Array>>();
  private bytesRead = 0;

  read(source: Source, wanted: Uint8Array): Promise<Uint8Array> {
    const name = toHex(wanted);
    const blob = this.recent.get(name) ?? this.fetch(source, wanted);
    this.recent.delete(name);
    this.recent.set(name, blob);
    for (const old of [...this.recent.keys()].slice(0, -CACHED_BLOBS)) this.recent.delete(old);
    return blob;
  }

  private async fetch(source: Source, wanted: Uint8Array): Promise<Uint8Array> {
    const blob = await readBlob(source, wanted);
    this.bytesRead += blob.length;
    if (this.bytesRead <= MAX_READ_BYTES) return blob;
    throw new Unavailable("This league's blobs are too large to read here. Use `league verify`.");
  }
}
