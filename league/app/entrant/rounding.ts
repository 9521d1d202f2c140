/** Weights that pass a limit only by floating-point rounding are brought down to it. */

import type { Rules } from "../protocol/season.ts";
import { findBreach, limitsOf, pack, sizeOf, sum, unpack, withinLimits } from "../protocol/weights.ts";

const ROUNDING_PER_MILLION = 10n;

/** Weights that are no breach, or a larger one than rounding explains, are unchanged. */
export function trimRounding(weights: bigint[], rules: Rules): bigint[] {
  const { most, largest } = limitsOf(rules);
  const isPast = (size: bigint, limit: bigint) => size > limit + (limit * ROUNDING_PER_MILLION) / 10n ** 6n;
  const sizes = weights.map(sizeOf);
  const isTooLarge = isPast(sum(sizes), most) || sizes.some((size) => isPast(size, largest));
  if (isTooLarge || findBreach(weights, rules) === null) return weights;
  // Rules 1 scale nothing when they score, so the arithmetic is borrowed from rules 2.
  return unpack(withinLimits({ weights: pack(weights), forecasts: null }, { ...rules, version: 2 }).weights);
}
