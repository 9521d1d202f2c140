/**
 * A published log (c2sp.org/tlog-tiles), read under one checkpoint.
 *
 * Take every record from `read`, and then call `checkTree`. Until that returns, nothing ties the records to the
 * checkpoint. Who signed the checkpoint is for the caller to check.
 */

import { readBatches, tooLarge } from "./batches.ts";
import { concat, equal } from "./bytes.ts";
import { type Checkpoint, formatReceipt } from "./checkpoint.ts";
import { encode } from "./codec.ts";
import { Corrupt } from "./errors.ts";
import { ZERO } from "./hashing.ts";
import { HASH_BYTES, Tree, type TreeHead } from "./merkle.ts";
import { checkLink, checkSignature, type LogRecord, parseRecord, type Statement } from "./records.ts";
import type { Source } from "./sources.ts";
import {
  bundlePath,
  earlierTiles,
  levelTiles,
  MAX_ENTRY_TILE_BYTES,
  parseBundle,
  type ReadOptions,
  readHashes,
  type Tile,
  tilePath,
  WIDTH,
} from "./tiles.ts";

export { readCheckpoint } from "./tiles.ts";

/** The app keeps every record in memory. */
export const MAX_RECORDS = 500_000;
const MAX_LOG_BYTES = 512 * 2 ** 20;

export type Progress = (done: number, total: number) => void;

export class Log {
  /** Of the last record that has been read. */
  hash: Uint8Array;
  time: number;
  private readonly raws: Uint8Array[];
  private readonly tree: Tree;
  private readonly since: number;
  private bytes: number;

  /** The records of `known` are not read or checked again, and `known` is not changed. */
  constructor(
    readonly checkpoint: Checkpoint,
    known?: Log,
  ) {
    this.hash = known?.hash ?? ZERO;
    this.time = known?.time ?? 0;
    this.raws = known?.raws.slice() ?? [];
    this.tree = known?.tree.copy() ?? new Tree();
    this.since = this.raws.length;
    this.bytes = known?.bytes ?? 0;
  }

  /**
   * The records that this log lacks, each linked to the one before. A thorough read also checks each one's
   * signature and its hash in the tile above it. A fault is thrown once the records before it have been given.
   */
  async *read(source: Source, options: ReadOptions): AsyncGenerator<LogRecord[]> {
    if (this.size > MAX_RECORDS) throw tooLarge();
    const range = { since: this.raws.length, size: this.size, room: MAX_LOG_BYTES - this.bytes };
    for await (const batch of readBatches(source, range, options)) {
      const accepted = await batch.accepted;
      const records: LogRecord[] = [];
      try {
        for (const [at, { record, leaf }] of batch.items.entries()) {
          checkLink({ size: this.raws.length, hash: this.hash, time: this.time }, record);
          if (options.thorough && !accepted[at]) checkSignature(record);
          this.append(record, leaf);
          records.push(record);
        }
      } catch (error) {
        if (records.length) yield records;
        throw error instanceof Corrupt ? new Corrupt(`${batch.path}: ${error.message}`, error.index) : error;
      }
      if (records.length) yield records;
    }
  }

  private append({ raw, hash, time }: LogRecord, leaf: Uint8Array): void {
    this.raws.push(raw);
    this.tree.append(leaf);
    this.bytes += raw.length;
    this.hash = hash;
    this.time = time;
  }

  /** Checks the root. A thorough check adds the tiles above the leaves, and those of earlier checkpoints. */
  async checkTree(source: Source, options: ReadOptions): Promise<void> {
    if (this.raws.length !== this.size || !equal(this.root(this.size), this.checkpoint.root)) {
      throw new Corrupt("its records do not lead to its checkpoint");
    }
    for (let level = 0; options.thorough && WIDTH ** level <= this.size; level++) {
      for (const tile of levelTiles(level, this.size, this.since)) {
        if (level && !equal(await readHashes(source, tile, options), this.hashes(tile))) {
          throw new Corrupt(`its ${tilePath(tile)} does not hold the hashes of the records below it`);
        }
        await this.checkEarlier(source, tile);
      }
    }
  }

  private async checkEarlier(source: Source, tile: Tile): Promise<void> {
    const differs = (path: string) =>
      new Corrupt(`its ${path} is not the start of the tile that replaced it`);
    for (const earlier of await earlierTiles(source, tile, tilePath)) {
      const path = tilePath(earlier);
      const bytes = await source.read(path, earlier.width * HASH_BYTES);
      if (bytes && !equal(bytes, this.hashes(earlier))) throw differs(path);
    }
    for (const earlier of tile.level ? [] : await earlierTiles(source, tile, bundlePath)) {
      const path = bundlePath(earlier);
      const bytes = await source.read(path, MAX_ENTRY_TILE_BYTES);
      const raws = bytes ? parseBundle(path, bytes, earlier.width) : [];
      if (!raws.every((raw, at) => equal(raw, this.raw(tile.number * WIDTH + at)))) throw differs(path);
    }
  }

  private hashes({ level, number, width }: Tile): Uint8Array {
    const leaves = WIDTH ** level;
    const starts = Array.from({ length: width }, (_, at) => (number * WIDTH + at) * leaves);
    return concat(...starts.map((start) => this.tree.root(start + leaves, start)));
  }

  /** The checkpoint's, whether or not all its records have been read. */
  get size(): number {
    return this.checkpoint.size;
  }

  /** Over the first `size` records, which must have been read. */
  root(size: number): Uint8Array {
    return this.tree.root(size);
  }

  raw(index: number): Uint8Array {
    const raw = this.raws[index];
    if (!raw) throw new RangeError(`the log has no record ${index}`);
    return raw;
  }

  record(index: number): LogRecord {
    return parseRecord(this.raw(index));
  }

  /** Whether this log starts with that tree. */
  extends(head: TreeHead): boolean {
    return head.size <= this.raws.length && equal(this.root(head.size), head.root);
  }

  /** The index of the record that holds a statement, or -1. */
  find(statement: Statement): number {
    const wanted = encode(statement);
    // A record ends with its statement, so few need decoding.
    const endsSo = (raw: Uint8Array) =>
      wanted.every((byte, at) => raw[raw.length - wanted.length + at] === byte);
    return this.raws.findLastIndex((raw) => endsSo(raw) && equal(encode(parseRecord(raw).statement), wanted));
  }

  receipt(index: number): string {
    return formatReceipt(index, this.raw(index), this.tree.proveInclusion(index, this.size), this.checkpoint);
  }
}
