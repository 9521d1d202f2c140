/** The Merkle tree of RFC 6962. The checks of proofs are those of RFC 9162, sections 2.1.3.2 and 2.1.4.2. */

import { sha256 } from "@noble/hashes/sha2.js";
import { briefConcat, equal } from "./bytes.ts";

export const HASH_BYTES = 32;
const LEAF = Uint8Array.of(0);
const NODE = Uint8Array.of(1);

export interface TreeHead {
  size: number;
  root: Uint8Array;
}

export function leafHash(record: Uint8Array): Uint8Array {
  return sha256(briefConcat(LEAF, record));
}

function nodeHash(left: Uint8Array, right: Uint8Array): Uint8Array {
  return sha256(briefConcat(NODE, left, right));
}

/** The largest power of two that is less than `count`. */
function leftSize(count: number): number {
  let size = 1;
  while (size * 2 < count) size *= 2;
  return size;
}

export class Tree {
  /** Level `n` holds the root of each whole run of 2^n leaves. */
  private levels: Uint8Array[][] = [];

  copy(): Tree {
    const copy = new Tree();
    copy.levels = this.levels.map((level) => level.slice());
    return copy;
  }

  append(leaf: Uint8Array): void {
    let hash = leaf;
    for (let height = 0; ; height++) {
      const level = this.levels[height] ?? [];
      this.levels[height] = level;
      const left = level.at(-1);
      if (level.push(hash) % 2 || !left) return;
      hash = nodeHash(left, hash);
    }
  }

  root(end: number, start = 0): Uint8Array {
    const count = end - start;
    if (count === 0) return sha256(new Uint8Array());
    if (count === 1 || leftSize(count) * 2 === count) {
      const hash = this.levels[count.toString(2).length - 1]?.[start / count];
      if (!hash) throw new RangeError(`the tree has no ${end} leaves`);
      return hash;
    }
    const middle = start + leftSize(count);
    return nodeHash(this.root(middle, start), this.root(end, middle));
  }

  proveInclusion(index: number, end: number, start = 0): Uint8Array[] {
    if (end - start === 1) return [];
    const middle = start + leftSize(end - start);
    return index < middle
      ? [...this.proveInclusion(index, middle, start), this.root(end, middle)]
      : [...this.proveInclusion(index, end, middle), this.root(middle, start)];
  }
}

/** Climbs from a node to the root. Gives the root, and that of the tree which ends with the node. */
function climb(hash: Uint8Array, place: bigint, lastPlace: bigint, proof: Uint8Array[]) {
  let whole = hash;
  let start = hash;
  let at = place;
  let last = lastPlace;
  for (const sibling of proof) {
    if (last === 0n) return null;
    if (at % 2n || at === last) {
      [whole, start] = [nodeHash(sibling, whole), nodeHash(sibling, start)];
      while (at && at % 2n === 0n) [at, last] = [at / 2n, last / 2n];
    } else {
      whole = nodeHash(whole, sibling);
    }
    [at, last] = [at / 2n, last / 2n];
  }
  return last === 0n ? { whole, start } : null;
}

export function checkInclusion(
  proof: Uint8Array[],
  index: number | bigint,
  leaf: Uint8Array,
  head: { size: number | bigint; root: Uint8Array },
): boolean {
  const roots = index < head.size && climb(leaf, BigInt(index), BigInt(head.size) - 1n, proof);
  return Boolean(roots && equal(roots.whole, head.root));
}

export function checkConsistency(proof: Uint8Array[], old: TreeHead, head: TreeHead): boolean {
  if (old.size >= head.size) return old.size === head.size && !proof.length && equal(old.root, head.root);
  if (old.size === 0) return !proof.length;
  let at = BigInt(old.size) - 1n;
  let last = BigInt(head.size) - 1n;
  while (at % 2n) [at, last] = [at / 2n, last / 2n];
  const [first, ...rest] = at ? proof : [old.root, ...proof];
  const roots = first && climb(first, at, last, rest);
  return Boolean(roots && equal(roots.start, old.root) && equal(roots.whole, head.root));
}
