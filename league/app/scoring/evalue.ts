/** Evidence of skill that may be read at any time: a betting e-value. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { FIGURE_LIMIT } from "./board.ts";
import { clip, exp, log, saturate } from "./exact.ts";

/** Each is the best stake against a true annual Sharpe ratio of that size. */
export const STAKES = [0.5, 1, 2, 3];

/** Adds one bar to the logarithm of each bettor's wealth. */
export function bet(logWealth: Float64Array, u: number, periodsPerYear: number): void {
  const root = Math.sqrt(periodsPerYear);
  for (let bettor = 0; bettor < STAKES.length; bettor++) {
    logWealth[bettor]! += log(1 + clip((STAKES[bettor]! / root) * u, -1, 1));
  }
}

/** The logarithm of the bettors' mean wealth. */
export function logEValue(logWealth: Float64Array): number {
  let richest = -Infinity;
  for (const wealth of logWealth) richest = Math.max(richest, wealth);
  let sum = 0;
  for (const wealth of logWealth) sum += exp(wealth - richest);
  return richest + log(sum / STAKES.length);
}

/** The product of two e-values, each a signed `log_e_value`. An e-value of 0 stays 0. */
export function combineLogE(a: bigint, b: bigint): bigint {
  return a <= -FIGURE_LIMIT || b <= -FIGURE_LIMIT ? -FIGURE_LIMIT : saturate(a + b);
}
