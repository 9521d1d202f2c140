/** Refuses returns that look like prices or percents, which would be scored as nonsense. */

import { ScoringError } from "./errors.ts";

/** A typical bar that moves by more than this is likelier to be in percent. A few bars say less. */
const TYPICAL_MOVE = 0.1;
const TYPICAL_OF_FEW = 0.5;
const FEW = 8;
/** No rate of interest pays this much a bar, so a smooth series above it is a price. */
const LOWEST_PRICE = 0.02;
const SMOOTH = 0.1;

export function checkUnits(place: string, returns: Float64Array): void {
  const sizes = returns.filter(Boolean).map(Math.abs);
  const typical = median(sizes);
  const steps = returns.subarray(1).map((value, bar) => Math.abs(value - (returns[bar] ?? 0)));
  const isSmooth = steps.some(Boolean) && median(steps) < SMOOTH * typical;
  const isLevel = steps.length > 0 && typical > LOWEST_PRICE && returns.every((value) => value > 0);
  const isPrices = isLevel && (isSmooth || typical > TYPICAL_OF_FEW);
  if (isPrices || typical > (sizes.length >= FEW ? TYPICAL_MOVE : TYPICAL_OF_FEW)) {
    throw new ScoringError(
      `${place} has values near ${typical.toPrecision(3)}, which look like ${isPrices ? "prices" : "percents"}. Give each bar's return, with 0.01 for a gain of 1%. If they are that already, say units: "fraction".`,
    );
  }
}

function median(values: Float64Array): number {
  const sorted = values.toSorted();
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}
