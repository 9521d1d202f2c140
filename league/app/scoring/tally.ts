/** All the running sums behind a row's figures. */

import { bet, STAKES } from "./evalue.ts";
import { exp, LOG_ZERO, log, ratio } from "./exact.ts";
import { Sums } from "./moments.ts";

/** Equity in logarithms, so that it cannot overflow. It starts at 0, which is its first peak. */
export class Curve {
  private level = 0;
  private peak = 0;
  private deepest = 0;
  private squares = 0;

  add(gain: number): void {
    const step = log(1 + gain);
    this.level += step;
    this.peak = Math.max(this.peak, this.level);
    this.deepest = Math.min(this.deepest, this.level - this.peak);
    this.squares += step * step;
  }

  isRuined(): boolean {
    return this.deepest < LOG_ZERO / 2;
  }

  totalReturn(): number {
    return exp(this.level) - 1;
  }

  maxDrawdown(): number {
    return 1 - exp(this.deepest);
  }

  /** The drawdown, or infinity after ruin. */
  fall(): number {
    return this.isRuined() ? Infinity : this.maxDrawdown();
  }

  /** M6's information ratio: the sum of the log returns over their sample deviation. */
  informationRatio(bars: number): number {
    const spread = this.squares - ratio(this.level * this.level, bars);
    if (spread <= 1e-12 * this.squares || this.isRuined()) return NaN;
    return ratio(this.level, Math.sqrt(ratio(spread, bars - 1)), NaN);
  }
}

export class Tally {
  readonly sums = new Sums();
  readonly curve = new Curve();
  readonly logWealth = new Float64Array(STAKES.length);
  /** The highest and the lowest return, or 0 if there is no gain or no loss. */
  best = 0;
  worst = 0;
  /** The bars with a position. */
  exposed = 0;
  /** The bars with enough history for a risk estimate, and those of them with risk. */
  private counted = 0;
  private active = 0;
  private uSum = 0;
  private uSquares = 0;

  addReturn(gain: number, isExposed: boolean): void {
    this.sums.add(gain);
    this.curve.add(gain);
    this.best = Math.max(this.best, gain);
    this.worst = Math.min(this.worst, gain);
    if (isExposed) this.exposed++;
  }

  /** For a bar that has enough history for a risk estimate. */
  addU(u: number, risk: number, periodsPerYear: number): void {
    this.counted++;
    if (risk) this.active++;
    this.uSum += u;
    this.uSquares += u * u;
    bet(this.logWealth, u, periodsPerYear);
  }

  sizingZ(): number {
    const scale = Math.max(Math.sqrt(ratio(this.uSquares, this.active)), 1);
    return ratio(this.uSum, Math.sqrt(this.counted) * scale, NaN);
  }
}
