/** What a row is made from, for returns that somebody supplies in place of decisions and prices. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { dot, ratio } from "./exact.ts";
import { momentsOf } from "./moments.ts";
import { inUnitsOfRisk, perBar, WARM_UP, WINDOW } from "./risk.ts";
import type { Evidence } from "./rows.ts";
import { Tally } from "./tally.ts";

export function evidenceOf(
  name: string,
  returns: Float64Array,
  benchmark: Float64Array | null,
  periodsPerYear: number,
): Evidence {
  const tally = new Tally();
  const news = surprises(returns);
  returns.forEach((gain, bar) => {
    tally.addReturn(gain, gain !== 0);
    if (bar < WARM_UP) return;
    const past = news.subarray(Math.max(bar - WINDOW, 0), bar);
    const risk = perBar(Math.sqrt(dot(past, past)), past.length);
    tally.addU(inUnitsOfRisk(news[bar]!, risk), risk, periodsPerYear);
  });
  const referenceRisk = momentsOf(benchmark ?? returns).deviation;
  return {
    name,
    provenance: "supplied",
    flags: new Map(),
    trials: 0n,
    carriedLogE: 0n,
    tally,
    runDrawdown: tally.curve.fall(),
    rps: NaN,
    track: { returns, runs: [returns], edges: [0, returns.length], benchmark, referenceRisk, weights: null },
  };
}

/**
 * Each return less what the one before foretold, by an AR(1) about zero fitted to earlier bars alone. A
 * smoothed track's next gain is known in advance, so a bet on it would find skill where there is none.
 */
function surprises(returns: Float64Array): Float64Array {
  let before = 0;
  let products = 0;
  let squares = 0;
  return returns.map((gain) => {
    const surprise = gain - Math.max(ratio(products, squares), 0) * before;
    products += gain * before;
    squares += gain * gain;
    before = gain;
    return surprise;
  });
}
