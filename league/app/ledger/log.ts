/** A published log (c2sp.org/tlog-tiles), whose records have been checked against one checkpoint's root. */

import { equal, toText, viewOf } from "./bytes.ts";
import { type Checkpoint, formatReceipt, MAX_CHECKPOINT_BYTES, parseCheckpoint } from "./checkpoint.ts";
import { encode } from "./codec.ts";
import { Corrupt, Unavailable } from "./errors.ts";
import { leafHash, Tree, type TreeHead } from "./merkle.ts";
import { type LogRecord, parseRecord, type Statement } from "./records.ts";
import type { Source } from "./sources.ts";

/** The app keeps every record in memory. */
export const MAX_RECORDS = 500_000;
const MAX_LOG_BYTES = 512 * 2 ** 20;
const WIDTH = 256;
const TILES_AT_ONCE = 6;

export type Progress = (done: number, total: number) => void;

export async function readCheckpoint(source: Source): Promise<Checkpoint> {
  const note = await source.read("checkpoint", MAX_CHECKPOINT_BYTES, true);
  if (!note) throw new Unavailable("There is no league there: it has no file named checkpoint.");
  return parseCheckpoint(toText(note));
}

export class Log {
  private constructor(
    readonly checkpoint: Checkpoint,
    private readonly raws: Uint8Array[],
    private readonly tree: Tree,
  ) {}

  /** Reads the records that `known` lacks. Gives null if they do not lead to the checkpoint's root. */
  static async read(
    source: Source,
    checkpoint: Checkpoint,
    options: { known?: Log; fresh?: boolean; progress?: Progress },
  ): Promise<Log | null> {
    const { size } = checkpoint;
    const { known, fresh, progress } = options;
    const raws = known?.raws.slice() ?? [];
    const tree = known?.tree.copy() ?? new Tree();
    let bytes = 0;
    while (raws.length < size) {
      if (size > MAX_RECORDS || bytes > MAX_LOG_BYTES) {
        throw new Unavailable("This league is too large for a browser to read. Use the command line.");
      }
      const first = Math.floor(raws.length / WIDTH);
      const count = Math.min(TILES_AT_ONCE, Math.ceil(size / WIDTH) - first);
      const tiles = Array.from({ length: count }, (_, at) => readTile(source, first + at, size, fresh));
      for (const raw of (await Promise.all(tiles)).flat().slice(raws.length % WIDTH)) {
        raws.push(raw);
        tree.append(leafHash(raw));
        bytes += raw.length;
      }
      progress?.(raws.length, size);
    }
    return equal(tree.root(size), checkpoint.root) ? new Log(checkpoint, raws, tree) : null;
  }

  get size(): number {
    return this.checkpoint.size;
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
    return head.size <= this.size && equal(this.tree.root(head.size), head.root);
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

async function readTile(
  source: Source,
  number: number,
  size: number,
  fresh?: boolean,
): Promise<Uint8Array[]> {
  const digits = String(number).padStart(Math.ceil(String(number).length / 3) * 3, "0");
  const path = `tile/entries/${digits.replace(/...(?!$)/g, "x$&/")}`;
  const width = Math.min(WIDTH, size - number * WIDTH);
  const limit = WIDTH * (2 + 65_535);
  const partial = width < WIDTH ? await source.read(`${path}.p/${width}`, limit, fresh) : null;
  const tile = partial ?? (await source.read(path, limit, fresh));
  if (!tile) throw new Unavailable(`The league's ${path} is missing. It may be in the middle of an upload.`);
  const view = viewOf(tile);
  const raws: Uint8Array[] = [];
  for (let at = 0; raws.length < width; ) {
    const end = at + 2 > tile.length ? Infinity : at + 2 + view.getUint16(at);
    if (end > tile.length) throw new Corrupt(`its ${path} is cut short`);
    raws.push(tile.subarray(at + 2, end));
    at = end;
  }
  return raws;
}
