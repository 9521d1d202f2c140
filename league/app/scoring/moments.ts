/** A track's moments and serial dependence, from running sums. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { ratio } from "./exact.ts";

const MAX_LAGS = 10;
/** The rule floor(4 (T/100)^(2/9)) of Newey and West (1994), as the least T for each lag. */
const LEAST_BARS = [1, 5, 28, 100, 273, 621, 1241, 2263, 3845, 6177];

/** Per bar. A constant track has a deviation of 0, and NaN for its Sharpe ratio, skew and kurtosis. */
export interface Moments {
  bars: number;
  mean: number;
  /** With ddof 1. */
  deviation: number;
  sharpe: number;
  skew: number;
  /** 3 for a normal. It and the skew use population moments. */
  kurtosis: number;
  /** What the bar count is divided by, to give the effective bars. */
  dependence: number;
}

/** Sums of y, a track less its first value, which keeps a steady track's variance from cancelling. */
export class Sums {
  bars = 0;
  private origin = 0;
  private first = 0;
  private second = 0;
  private third = 0;
  private fourth = 0;
  /** Of y times its value 1 to `MAX_LAGS` bars before. */
  private readonly lagged = new Float64Array(MAX_LAGS);
  /** The first values of y. */
  private readonly head = new Float64Array(MAX_LAGS);
  /** The last values of y, the latest first. */
  private readonly tail = new Float64Array(MAX_LAGS);

  add(value: number): void {
    const { lagged, tail } = this;
    if (!this.bars) this.origin = value;
    const y = value - this.origin;
    const square = y * y;
    this.first += y;
    this.second += square;
    this.third += square * y;
    this.fourth += square * square;
    let later = y;
    for (let at = 0; at < MAX_LAGS; at++) {
      const earlier = tail[at]!;
      lagged[at]! += y * earlier;
      tail[at] = later;
      later = earlier;
    }
    if (this.bars < MAX_LAGS) this.head[this.bars] = y;
    this.bars++;
  }

  moments(): Moments {
    const count = Math.max(this.bars, 1);
    const m = this.first / count;
    const s2 = this.second / count;
    const s3 = this.third / count;
    const mean = this.origin + m;
    const variance = isRounding(s2 - m * m, mean) ? 0 : s2 - m * m;
    const third = s3 - m * (3 * s2 - 2 * m * m);
    const fourth = this.fourth / count - m * (4 * s3 - m * (6 * s2 - 3 * m * m));
    const deviation = Math.sqrt(variance * ratio(count, count - 1));
    return {
      bars: this.bars,
      mean,
      deviation,
      sharpe: ratio(mean, deviation, NaN),
      skew: ratio(third, variance * Math.sqrt(variance), NaN),
      kurtosis: ratio(fourth, variance * variance, NaN),
      dependence: this.dependence(m, variance * count),
    };
  }

  /** The most of 1, Newey and West's factor, and an AR(1)'s (1 + rho) / (1 - rho). */
  private dependence(m: number, squares: number): number {
    const lags = Math.min(LEAST_BARS.findLastIndex((least) => least <= this.bars) + 1, this.bars - 1);
    let head = 0;
    let tail = 0;
    let weighted = 0;
    let smoothing = 1;
    for (let lag = 1; lag <= lags; lag++) {
      head += this.head[lag - 1]!;
      tail += this.tail[lag - 1]!;
      const products =
        this.lagged[lag - 1]! - m * (2 * this.first - (head + tail)) + (this.bars - lag) * m * m;
      const rho = ratio(products, squares);
      weighted += (1 - lag / (lags + 1)) * rho;
      if (lag === 1) smoothing = ratio(1 + rho, 1 - rho, 1);
    }
    return Math.max(1 + 2 * weighted, smoothing, 1);
  }
}

/** Rounding alone makes a steady return wobble in its last digits. */
export function isRounding(variance: number, mean: number): boolean {
  return variance <= 1e-18 * mean * mean + 1e-60;
}

export function momentsOf(track: ArrayLike<number>): Moments {
  const sums = new Sums();
  for (let bar = 0; bar < track.length; bar++) sums.add(track[bar]!);
  return sums.moments();
}
