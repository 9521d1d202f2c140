/** The circular stationary bootstrap (Politis and Romano 1994), on draws from BLAKE3's extendable output. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { blake3 } from "@noble/hashes/blake3.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { bitLength, quantise, round } from "./exact.ts";

const CONTEXT = utf8ToBytes("forward-league scorer 1 draws");

export interface Resampled {
  /** Of the track as it was rounded for resampling. */
  mean: number;
  means: Float64Array;
}

/** Tracks of one length meet the same draws, so they are resampled together when the first of them asks. */
export function resampler(tracks: Float64Array[], seed: Uint8Array) {
  const done = new Map<string, Map<Float64Array, Resampled>>();
  return (track: Float64Array, resamples: number, block: number): Resampled => {
    const key = `${track.length} ${resamples} ${block}`;
    if (!done.has(key)) {
      const peers = tracks.filter((peer) => peer.length === track.length);
      const results = resample(peers, seed, resamples, block);
      done.set(key, new Map(peers.map((peer, index) => [peer, results[index]!])));
    }
    return done.get(key)!.get(track)!;
  };
}

function resample(tracks: Float64Array[], seed: Uint8Array, resamples: number, block: number): Resampled[] {
  const bars = tracks[0]!.length;
  const parts = tracks.map((track) => {
    const whole = track.slice();
    const scale = quantise(whole, 52 - bitLength(bars)) / bars;
    // Running sums over two laps make any block one subtraction. They are exact, being within 2^53.
    const sums = new Float64Array(2 * bars + 1);
    for (let bar = 0; bar < 2 * bars; bar++) sums[bar + 1] = sums[bar]! + whole[bar % bars]!;
    return { sums, scale, mean: sums[bars]! * scale, means: new Float64Array(resamples) };
  });
  const drawBlocks = blockDrawer(seed, bars, block);
  for (let index = 0; index < resamples; index++) {
    const edges = drawBlocks();
    for (const { sums, scale, means } of parts) {
      let sum = 0;
      for (let at = 0; at < edges.length; at += 2) sum += sums[edges[at + 1]!]! - sums[edges[at]!]!;
      means[index] = sum * scale;
    }
  }
  return parts.map(({ mean, means }) => ({ mean, means }));
}

/** Each call gives the next resample: the start and the end of each of its blocks. An end may pass `bars`. */
function blockDrawer(seed: Uint8Array, bars: number, block: number): () => Int32Array {
  const [opens, starts] = [stream("opens", seed), stream("starts", seed)];
  const chance = round(2 ** 16 / block);
  const bytes = new Uint8Array(4 * bars);
  const words = new DataView(bytes.buffer);
  const edges = new Int32Array(2 * bars);
  return () => {
    opens.xofInto(bytes.subarray(0, 2 * bars));
    const lengths = [];
    let opened = 0;
    for (let bar = 1; bar <= bars; bar++) {
      if (bar < bars && words.getUint16(2 * bar, true) >= chance) continue;
      lengths.push(bar - opened);
      opened = bar;
    }
    starts.xofInto(bytes.subarray(0, 4 * lengths.length));
    lengths.forEach((length, at) => {
      // floor(x T / 2^32), from the halves of x, because the product may pass 2^53.
      const low = Math.floor((words.getUint16(4 * at, true) * bars) / 2 ** 16);
      const start = Math.floor((words.getUint16(4 * at + 2, true) * bars + low) / 2 ** 16);
      edges[2 * at] = start;
      edges[2 * at + 1] = start + length;
    });
    return edges.subarray(0, 2 * lengths.length);
  };
}

function stream(label: string, seed: Uint8Array) {
  return blake3
    .create({ context: CONTEXT })
    .update(utf8ToBytes(`${label}\0`))
    .update(seed);
}
