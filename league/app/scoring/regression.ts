/** A track against a benchmark on the same bars: t statistics that allow for serial dependence. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { dot, mean, ratio, total } from "./exact.ts";
import { isRounding, momentsOf } from "./moments.ts";

/** A residual below this share of the track's own size is rounding, and no evidence. */
const ROUNDING = 1e-6;

/** Of the intercept, by least squares. A constant benchmark is simply subtracted. */
export function interceptT(returns: Float64Array, benchmark: Float64Array): number {
  const level = mean(benchmark);
  const centred = benchmark.map((gain) => gain - level);
  const variance = meanProduct(centred, centred);
  if (isRounding(variance, level)) return leadT(returns, benchmark, 1);
  const beta = meanProduct(centred, returns) / variance;
  const alpha = mean(returns) - beta * level;
  const influence = returns.map(
    (gain, bar) => (gain - alpha - beta * benchmark[bar]!) * (1 - (level * centred[bar]!) / variance),
  );
  return tStatistic(alpha, influence, returns, 2);
}

/** The lesser t of the lead over the best constant bet and of the intercept. NaN if either is. */
export function controlT(returns: Float64Array, benchmark: Float64Array): number {
  return Math.min(leadT(returns, benchmark, total(benchmark) >= 0 ? 1 : -1), interceptT(returns, benchmark));
}

/** Of the mean lead over a rival that is held long or short. */
function leadT(returns: Float64Array, rival: Float64Array, side: 1 | -1): number {
  const lead = returns.map((gain, bar) => gain - side * rival[bar]!);
  return tStatistic(mean(lead), lead, returns, 1);
}

function tStatistic(
  estimate: number,
  influence: Float64Array,
  returns: Float64Array,
  fitted: number,
): number {
  const bars = returns.length;
  if (bars <= fitted) return NaN;
  const noise = momentsOf(influence);
  const deviation = Math.max(noise.deviation, ROUNDING * Math.sqrt(meanProduct(returns, returns)));
  return ratio(
    estimate,
    deviation * Math.sqrt((noise.dependence * (bars - 1)) / (bars * (bars - fitted))),
    NaN,
  );
}

function meanProduct(one: Float64Array, other: Float64Array): number {
  return ratio(dot(one, other), one.length);
}
