/** Ex-ante risk, and u: a bar's return over the risk that was known before it. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { clip, dot, quantise, ratio } from "./exact.ts";

export const WINDOW = 60;
/** A bar with fewer earlier returns has no risk estimate, and is left out. */
export const WARM_UP = 20;

const BITS = 19;
/** With more, the sums of whole numbers below would not be exact. */
export const MAX_ASSETS = 2 ** (53 - 2 * BITS);
const FLOOR = 0.25;
const MAX_U = 1e6;

/** The assets' returns over the window before one bar, rounded once for all the portfolios that ask. */
export class RiskWindow {
  /** Whether the bar has enough earlier returns for a risk estimate. */
  counts = false;
  private bars = 0;
  /** Each asset's `WINDOW` whole numbers, one asset after another. */
  private readonly whole: Float64Array;
  private readonly units: Float64Array;
  private readonly squares: Float64Array;
  private readonly weights: Float64Array;

  constructor(assets: number) {
    this.whole = new Float64Array(assets * WINDOW);
    this.units = new Float64Array(assets);
    this.squares = new Float64Array(assets);
    this.weights = new Float64Array(assets);
  }

  /** `past` has a row for each of up to `WINDOW` bars, the oldest first. */
  load(past: Float64Array[]): void {
    this.bars = past.length;
    this.counts = past.length >= WARM_UP;
    for (let asset = 0; asset < this.units.length; asset++) {
      const own = this.whole.subarray(asset * WINDOW, (asset + 1) * WINDOW).fill(0);
      for (let bar = 0; bar < past.length; bar++) own[bar] = past[bar]![asset]!;
      const unit = quantise(own, BITS);
      this.squares[asset] = dot(own, own);
      this.units[asset] = this.squares[asset] ? unit : 0;
    }
  }

  /** The root mean square return that these weights would have had over the window. */
  riskOf(held: Float64Array): number {
    if (!this.counts) return 0;
    const { whole, units, squares, weights } = this;
    const assets = weights.length;
    for (let asset = 0; asset < assets; asset++) weights[asset] = held[asset]! * units[asset]!;
    const scale = quantise(weights, BITS);
    let apart = 0;
    for (let asset = 0; asset < assets; asset++) apart += weights[asset]! * weights[asset]! * squares[asset]!;
    if (!apart) return 0;

    // Most of a season's time is spent here, and four bars at once halve it.
    let together = 0;
    for (let bar = 0; bar < WINDOW; bar += 4) {
      let first = 0;
      let second = 0;
      let third = 0;
      let fourth = 0;
      for (let asset = 0, at = bar; asset < assets; asset++, at += WINDOW) {
        const weight = weights[asset]!;
        first += weight * whole[at]!;
        second += weight * whole[at + 1]!;
        third += weight * whole[at + 2]!;
        fourth += weight * whole[at + 3]!;
      }
      together = together + first * first + second * second + third * third + fourth * fourth;
    }
    // A hedge that looks perfect on a few bars must not make its next return look huge.
    return perBar(Math.max(Math.sqrt(together), FLOOR * Math.sqrt(apart)) * scale, this.bars);
  }
}

/** From the root of a sum of squares over a window of that many bars, to the root of their mean. */
export function perBar(rootSum: number, bars: number): number {
  return bars >= WARM_UP ? rootSum / Math.sqrt(bars) : 0;
}

/** u: earnings over their risk, less trading costs over theirs. A part without risk counts 0. */
export function inUnitsOfRisk(earned: number, risk: number, cost = 0, costRisk = 0): number {
  return clip(ratio(earned, risk) - ratio(cost, costRisk), -MAX_U, MAX_U);
}
