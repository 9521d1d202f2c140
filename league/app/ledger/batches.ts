/** Fetches records, and starts the checks that need no other record, ahead of their reader. */

import { equal } from "./bytes.ts";
import { Corrupt, Unavailable } from "./errors.ts";
import { HASH_BYTES, leafHash } from "./merkle.ts";
import { type LogRecord, parseRecord, precheck, toCheck } from "./records.ts";
import type { Source } from "./sources.ts";
import {
  levelTiles,
  MAX_ENTRY_TILE_BYTES,
  type ReadOptions,
  readBundle,
  readHashes,
  type Tile,
  tilePath,
  WIDTH,
} from "./tiles.ts";

const TILES_AHEAD = 6;
const BATCHES_AHEAD = 4;
/** A byte can stand for a value that takes 100 in memory, so a large bundle is parsed in parts. */
const BATCH_BYTES = 2 ** 17;

/** Records of one bundle, in order, whose form has been checked. */
export interface Batch {
  path: string;
  items: { record: LogRecord; leaf: Uint8Array }[];
  /** For each item, whether the platform accepted its signature. */
  accepted: Promise<boolean[]>;
}

export interface Range {
  since: number;
  size: number;
  /** The most bytes that these records may take, with the bundles that are being fetched. */
  room: number;
}

/** A fault is thrown in its turn, after the records before it. */
export async function* readBatches(
  source: Source,
  range: Range,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  const waiting: Batch[] = [];
  try {
    for await (const bundle of readBundles(source, range, options)) {
      for (const batch of parseBatches(bundle, options.precheck ?? precheck)) {
        if (waiting.push(batch) > BATCHES_AHEAD) yield waiting.shift() as Batch;
      }
    }
  } catch (error) {
    yield* waiting;
    throw error;
  }
  yield* waiting;
}

interface Bundle {
  tile: Tile;
  path: string;
  /** The place in the tile of the first of `raws`. */
  first: number;
  raws: Uint8Array[];
  /** Null unless the read is thorough. */
  hashes: Uint8Array | null;
}

async function* readBundles(source: Source, { since, size, room }: Range, options: ReadOptions) {
  const tiles = levelTiles(0, size, since);
  const control = new AbortController();
  const fetching: Promise<Bundle>[] = [];
  let left = room;
  try {
    while (tiles.length || fetching.length) {
      const most = Math.min(TILES_AHEAD, Math.floor(left / MAX_ENTRY_TILE_BYTES));
      for (const tile of tiles.splice(0, most - fetching.length)) {
        fetching.push(forLater(fetchBundle(source, tile, since, { ...options, signal: control.signal })));
      }
      const bundle = await fetching.shift();
      if (!bundle) throw tooLarge();
      for (const raw of bundle.raws) left -= raw.length;
      yield bundle;
    }
  } finally {
    control.abort();
  }
}

async function fetchBundle(source: Source, tile: Tile, since: number, options: ReadOptions): Promise<Bundle> {
  const hashes = options.thorough ? forLater(readHashes(source, tile, options)) : null;
  const { path, raws } = await readBundle(source, tile, options);
  const first = Math.max(since - tile.number * WIDTH, 0);
  // A view of a part of a file would keep all of it in memory.
  const wanted = first || tile.width < WIDTH ? raws.slice(first).map((raw) => new Uint8Array(raw)) : raws;
  return { tile, path, first, raws: wanted, hashes: await hashes };
}

function* parseBatches(bundle: Bundle, check: typeof precheck): Generator<Batch> {
  let items: Batch["items"] = [];
  let bytes = 0;
  const batch = () => {
    const accepted = bundle.hashes ? check(items.map(({ record }) => toCheck(record))) : Promise.resolve([]);
    return { path: bundle.path, items, accepted };
  };
  for (const [at, raw] of bundle.raws.entries()) {
    if (bytes > BATCH_BYTES) {
      yield batch();
      [items, bytes] = [[], 0];
    }
    try {
      items.push(parseItem(bundle, bundle.first + at, raw));
    } catch (error) {
      yield batch();
      throw error;
    }
    bytes += raw.length;
  }
  yield batch();
}

function parseItem({ tile, path, hashes }: Bundle, place: number, raw: Uint8Array) {
  const index = tile.number * WIDTH + place;
  const leaf = leafHash(raw);
  if (hashes && !equal(leaf, hashes.subarray(place * HASH_BYTES, (place + 1) * HASH_BYTES))) {
    throw new Corrupt(
      `${path}: record ${index} does not have the hash that ${tilePath(tile)} gives it`,
      index,
    );
  }
  try {
    return { record: parseRecord(raw), leaf };
  } catch (error) {
    if (!(error instanceof Corrupt)) throw error;
    throw new Corrupt(`${path}: record ${index} cannot be read (${error.message})`, index);
  }
}

/** A failure is reported when the promise is awaited, which an earlier fault may prevent. */
function forLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

export function tooLarge(): Unavailable {
  return new Unavailable("This league is too large for the app to read. Use the `league` command.");
}
