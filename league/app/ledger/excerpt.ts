/**
 * A few records of a published log, each shown to be under its checkpoint. The rest are never read.
 *
 * The unfinished tile of each level leads to the root, and every full tile has its hash in the level above.
 * Who signed the checkpoint is for the caller to check.
 */

import { equal } from "./bytes.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { BadInput, Corrupt } from "./errors.ts";
import { HASH_BYTES, leafHash, Tree } from "./merkle.ts";
import { type LogRecord, parseRecord } from "./records.ts";
import type { Source } from "./sources.ts";
import { readBundle, readCheckpoint, readHashes, type Tile, tilePath, WIDTH } from "./tiles.ts";

const QUICK = { thorough: false };

export class Excerpt {
  private readonly tiles = new Map<string, Promise<Uint8Array[]>>();
  private readonly bundles = new Map<number, Promise<Uint8Array[]>>();

  private constructor(
    readonly source: Source,
    readonly checkpoint: Checkpoint,
  ) {}

  static async open(source: Source): Promise<Excerpt> {
    const log = new Excerpt(source, await readCheckpoint(source));
    const edge: Promise<Uint8Array[]>[] = [];
    for (let level = 0; WIDTH ** level <= log.checkpoint.size; level++) {
      edge.push(log.hashes(log.tile(level, Math.floor(log.checkpoint.size / WIDTH ** (level + 1)))));
    }
    let below: Uint8Array[] = [];
    for (const hashes of await Promise.all(edge)) {
      if (hashes.length) below = [rootOf([...hashes, ...below])];
    }
    if (!isSame(below, [log.checkpoint.root])) throw new Corrupt("its tiles do not lead to its checkpoint");
    return log;
  }

  async record(index: number): Promise<LogRecord> {
    if (index >= this.checkpoint.size) {
      throw new BadInput(`The published log has no record ${index}. If it is new, try again soon.`);
    }
    const number = Math.floor(index / WIDTH);
    const raws = await once(this.bundles, number, () => this.bundle(number));
    const record = parseRecord(raws[index % WIDTH] as Uint8Array);
    if (record.index !== index) throw new Corrupt(`record ${index} calls itself record ${record.index}`);
    return record;
  }

  private tile(level: number, number: number): Tile {
    const count = Math.floor(this.checkpoint.size / WIDTH ** level);
    return { level, number, width: Math.min(WIDTH, count - number * WIDTH) };
  }

  private async bundle(number: number): Promise<Uint8Array[]> {
    const tile = this.tile(0, number);
    const { path, raws } = await readBundle(this.source, tile, QUICK);
    await this.check(tile, raws.map(leafHash), path);
    return raws;
  }

  private hashes(tile: Tile): Promise<Uint8Array[]> {
    return once(this.tiles, tilePath(tile), async () => {
      if (!tile.width) return [];
      const bytes = await readHashes(this.source, tile, QUICK);
      const hashes = Array.from({ length: tile.width }, (_, at) =>
        bytes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES),
      );
      // `open` checks the unfinished ones.
      if (tile.width === WIDTH) await this.check(tile, hashes, tilePath(tile));
      return hashes;
    });
  }

  private async check(tile: Tile, hashes: Uint8Array[], path: string): Promise<void> {
    const isFull = tile.width === WIDTH;
    const known = await this.hashes(
      isFull ? this.tile(tile.level + 1, Math.floor(tile.number / WIDTH)) : tile,
    );
    const at = tile.number % WIDTH;
    if (!(isFull ? isSame([rootOf(hashes)], known.slice(at, at + 1)) : isSame(hashes, known))) {
      throw new Corrupt(`its ${path} does not lead to its checkpoint`);
    }
  }
}

function rootOf(hashes: Uint8Array[]): Uint8Array {
  const tree = new Tree();
  for (const hash of hashes) tree.append(hash);
  return tree.root(hashes.length);
}

function isSame(some: Uint8Array[], others: Uint8Array[]): boolean {
  return some.length === others.length && some.every((hash, at) => equal(hash, others[at] as Uint8Array));
}

function once<K, V>(made: Map<K, V>, key: K, make: () => V): V {
  const value = made.get(key) ?? make();
  made.set(key, value);
  return value;
}
