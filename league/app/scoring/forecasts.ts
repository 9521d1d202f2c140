/** The ranked probability score of quintile forecasts, as in the M6 competition. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { clip } from "./exact.ts";
import type { Bars } from "./inputs.ts";
import { change, marks } from "./prices.ts";
import { tiesOf } from "./ranking.ts";

export const CLASSES = 5;

export interface Outcome {
  asset: number;
  /** For each quintile, the share of the asset that is in it or a worse one. */
  shares: number[];
}

/** For each asset that a round ranks. A round without bars ranks none. Ties share their places. */
export function outcomesOf(bars: Bars, assets: number): Outcome[] {
  const marked = marks(bars, assets);
  if (marked.length < 2) return [];
  const [start, end, retired] = [marked[0]!, marked.at(-1)!, new Set(bars.retired)];
  const ranked = [...start.keys()].filter((asset) => !Number.isNaN(start[asset]) || retired.has(asset));
  const changes = ranked.map((asset) => change(start[asset]!, end[asset]!));
  return tiesOf(changes, (one, other) => one - other).map(({ below, through }, place) => ({
    asset: ranked[place]!,
    shares: Array.from({ length: CLASSES }, (_, worse) => {
      const edge = ((worse + 1) * ranked.length) / CLASSES;
      return clip((edge - below) / (through - below), 0, 1);
    }),
  }));
}

/** One round's score. `forecasts` has `CLASSES` for each asset, and all zeros count as uniform. */
export function rankedProbabilityScore(forecasts: Float64Array, outcomes: Outcome[]): number {
  let sum = 0;
  for (const { asset, shares } of outcomes) {
    const first = asset * CLASSES;
    let isGiven = false;
    for (let at = 0; at < CLASSES; at++) isGiven ||= forecasts[first + at] !== 0;
    let expected = 0;
    let squares = 0;
    for (let at = 0; at < CLASSES; at++) {
      expected += isGiven ? forecasts[first + at]! : 1 / CLASSES;
      const gap = expected - shares[at]!;
      squares += gap * gap;
    }
    sum += squares / CLASSES;
  }
  return sum / outcomes.length;
}
