/** Where each part of a published log lives (c2sp.org/tlog-tiles), and how it is read. */

import { viewOf } from "./bytes.ts";
import { type Checkpoint, MAX_CHECKPOINT_BYTES, parseCheckpoint } from "./checkpoint.ts";
import { Corrupt, Missing } from "./errors.ts";
import { HASH_BYTES } from "./merkle.ts";
import { MAX_RECORD_BYTES, type precheck } from "./records.ts";
import type { Source } from "./sources.ts";

export const WIDTH = 256;
const LENGTH_BYTES = 2;
export const MAX_ENTRY_TILE_BYTES = WIDTH * (LENGTH_BYTES + MAX_RECORD_BYTES);

/** A tile of hashes. Below each one of level 0 is a bundle, which holds the records. */
export interface Tile {
  level: number;
  number: number;
  width: number;
}

export interface ReadOptions {
  /** Does the work of `precheck` elsewhere, such as on another thread. */
  precheck?: typeof precheck;
  /** Read all that a verifier must, and not only the records. */
  thorough: boolean;
  /** No cache may answer. */
  fresh?: boolean;
  signal?: AbortSignal;
}

export async function readCheckpoint(source: Source): Promise<Checkpoint> {
  const note = await source.read("checkpoint", MAX_CHECKPOINT_BYTES, true);
  if (!note) throw new Missing("There is no league there: it has no file named checkpoint.");
  const checkpoint = parseCheckpoint(note);
  if (!checkpoint.size) throw new Corrupt("its checkpoint is of a log with no records");
  return checkpoint;
}

/** The tiles of one level that a tree of `size` has and a tree of `since` lacks. */
export function levelTiles(level: number, size: number, since: number): Tile[] {
  const count = Math.floor(size / WIDTH ** level);
  const old = Math.floor(since / WIDTH ** level);
  const tiles: Tile[] = [];
  for (let number = Math.floor(old / WIDTH); count > old && number * WIDTH < count; number++) {
    tiles.push({ level, number, width: Math.min(WIDTH, count - number * WIDTH) });
  }
  return tiles;
}

export function tilePath(tile: Tile): string {
  return `tile/${tile.level}/${nameOf(tile)}`;
}

export function bundlePath(tile: Tile): string {
  return `tile/entries/${nameOf(tile)}`;
}

function nameOf({ number, width }: Tile): string {
  const digits = String(number).padStart(Math.ceil(String(number).length / 3) * 3, "0");
  return digits.replace(/...(?!$)/g, "x$&/") + (width < WIDTH ? `.p/${width}` : "");
}

/** A tile's hashes, end to end. */
export async function readHashes(source: Source, tile: Tile, options: ReadOptions): Promise<Uint8Array> {
  const { path, width, bytes } = await readHolder(source, tile, tilePath, HASH_BYTES, options);
  if (bytes.length !== width * HASH_BYTES)
    throw new Corrupt(`its ${path} does not hold exactly ${width} hashes`);
  return bytes.subarray(0, tile.width * HASH_BYTES);
}

/** The records under a tile, unchecked, and the path that they came from. */
export async function readBundle(source: Source, tile: Tile, options: ReadOptions) {
  const { path, width, bytes } = await readHolder(
    source,
    tile,
    bundlePath,
    MAX_ENTRY_TILE_BYTES / WIDTH,
    options,
  );
  return { path, raws: parseBundle(path, bytes, width).slice(0, tile.width) };
}

export function parseBundle(path: string, bytes: Uint8Array, width: number): Uint8Array[] {
  const view = viewOf(bytes);
  const raws: Uint8Array[] = [];
  let at = 0;
  while (raws.length < width && at + LENGTH_BYTES <= bytes.length) {
    const start = at + LENGTH_BYTES;
    at = start + view.getUint16(at);
    raws.push(bytes.subarray(start, at));
  }
  if (raws.length < width || at !== bytes.length)
    throw new Corrupt(`its ${path} does not hold exactly ${width} records`);
  return raws;
}

/** The partial tiles that earlier checkpoints have left in this one's place, where the source can list them. */
export async function earlierTiles(
  source: Source,
  tile: Tile,
  pathOf: (tile: Tile) => string,
): Promise<Tile[]> {
  const names = (await source.names?.(`${pathOf({ ...tile, width: WIDTH })}.p`)) ?? [];
  const widths = names.filter((name) => /^[1-9][0-9]*$/.test(name)).map(Number);
  return widths.filter((width) => width < tile.width).map((width) => ({ ...tile, width }));
}

/** Reads the tile, or else a wider one that starts with it. A publisher deletes those that it has outgrown. */
async function readHolder(
  source: Source,
  tile: Tile,
  pathOf: (tile: Tile) => string,
  itemBytes: number,
  options: ReadOptions,
) {
  for await (const width of holderWidths(source, tile, options.thorough)) {
    const path = pathOf({ ...tile, width });
    const bytes = await source.read(path, width * itemBytes, options.fresh, options.signal);
    if (bytes) return { path, width, bytes };
  }
  throw new Missing(`The league's ${pathOf(tile)} is missing. It may be in the middle of an upload.`);
}

/** The likeliest come first. The newest checkpoint is only a hint: what is read is checked against the reader's. */
async function* holderWidths(source: Source, { level, number, width }: Tile, thorough: boolean) {
  yield width;
  if (width === WIDTH) return;
  yield WIDTH;
  const newest = await readCheckpoint(source).catch((error) => {
    if (error instanceof Corrupt || error instanceof Missing) return { size: 0 };
    throw error;
  });
  const widest = Math.floor(newest.size / WIDTH ** level) - number * WIDTH;
  if (widest > width) yield Math.min(widest, WIDTH);
  // A cache may be hiding the newest checkpoint. Only a verdict is worth this many requests.
  for (let wider = width + 1; thorough && wider < WIDTH; wider++) yield wider;
}
