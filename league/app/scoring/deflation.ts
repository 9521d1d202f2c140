/**
 * A Sharpe ratio against what luck alone would reach (Bailey and Lopez de Prado 2012 and 2014). Sharpe ratios
 * here are per bar.
 */

import { exp, log, normalAbove, normalCdf } from "./exact.ts";
import type { Moments } from "./moments.ts";

const EULER = 0.5772156649015329;

/** Of that many independent standard normals. It is 0 for one trial. */
export function expectedMaximum(trials: number): number {
  if (trials <= 1) return 0;
  return (1 - EULER) * normalAbove(1 / trials) + EULER * normalAbove(1 / (trials * Math.E));
}

export function effectiveBars({ bars, dependence }: Moments, robust = true): number {
  return robust ? bars / dependence : bars;
}

/** The sampling variance of a Sharpe ratio, times T - 1. */
function sharpeVariance(sharpe: number, skew = 0, kurtosis = 3): number {
  return 1 - skew * sharpe + ((kurtosis - 1) / 4) * sharpe * sharpe;
}

/**
 * How many standard errors a Sharpe ratio stands above a hurdle.
 *
 * If it is robust, a track's shape never counts for it. Above the hurdle, a lucky skew would make it look
 * surer than a normal one. Below, a crash would draw z toward 0, and lift it over a better track.
 */
export function zScore(moments: Moments, hurdle: number, robust: boolean): number {
  const { sharpe, skew, kurtosis } = moments;
  const bars = effectiveBars(moments, robust);
  let variance = sharpeVariance(sharpe, skew, kurtosis);
  if (robust) {
    if (bars <= 1) return NaN;
    const normal = sharpeVariance(Math.max(sharpe, 0));
    variance = sharpe < hurdle ? normal : Math.max(variance, normal);
  }
  return ((sharpe - hurdle) * Math.sqrt(Math.max(bars - 1, 0))) / Math.sqrt(Math.max(variance, 1e-12));
}

/** What any of so many trials reaches by luck no more often than one reaches `t` (Bonferroni). */
export function bestOf(trials: number, t: number): number {
  return trials === 1 ? t : Math.max(t, normalAbove(Math.max(normalCdf(-t) / trials, 1e-300)));
}

/** What the best of so many independent standard normals exceeds with chance `alpha` (Sidak 1967). */
export function luckiest(trials: number, alpha: number): number {
  // The true tail is never under alpha / N, but for a vast N the subtraction leaves 0.
  return normalAbove(Math.max(1 - exp(log(1 - alpha) / trials), alpha / trials));
}

/** A normal quantile, raised for a short track. It is NaN for a track worth no more than one bar. */
export function corrected(quantile: number, moments: Moments): number {
  const bars = effectiveBars(moments);
  return bars <= 1 ? NaN : quantile * (1 + (0.75 * (quantile * quantile + 1)) / (bars - 1));
}
