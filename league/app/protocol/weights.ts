/** A decision's bytes, and the mandate. A weight is a whole number of units, of which equity has 10^12. */

import Big from "big.js";
import { viewOf } from "../ledger/bytes.ts";
import type { Rules } from "./season.ts";

export const WHOLE = 10n ** 12n;

/** Cut toward zero, so that weights which keep a limit still keep it. */
export function toUnits(share: Big | string): bigint {
  return BigInt(Big(share).times("1e12").toFixed(0, Big.roundDown));
}

/** Exact, and without the percent sign. */
export function toPercent(units: bigint): string {
  return Big(units.toString()).times("1e-10").toFixed();
}

export function formatDecision(weights: bigint[]): Uint8Array {
  const bytes = new Uint8Array(1 + 8 * weights.length);
  for (const [place, weight] of weights.entries()) viewOf(bytes).setBigInt64(1 + 8 * place, weight);
  return bytes;
}

/** The weights of a decision of either form, or null if it has neither. */
export function weightsOf(decision: Uint8Array): bigint[] | null {
  const length = (decision.length - 1) / (hasForecasts(decision) ? 48 : 8);
  if (!Number.isInteger(length) || !length || (decision[0] ?? 0) > 1) return null;
  return Array.from({ length }, (_, place) => viewOf(decision).getBigInt64(1 + 8 * place));
}

export function hasForecasts(decision: Uint8Array): boolean {
  return decision[0] === 1;
}

export function sizeOf(weight: bigint): bigint {
  return weight < 0n ? -weight : weight;
}

export function sum(weights: bigint[]): bigint {
  return weights.reduce((total, weight) => total + weight, 0n);
}

export function limitsOf({ mandate }: Rules): { least: bigint; most: bigint; largest: bigint } {
  const most = toUnits(mandate.max_gross);
  const largest = mandate.max_weight === null ? most : toUnits(mandate.max_weight);
  return { least: toUnits(mandate.min_gross), most, largest };
}

/** Why these weights are outside the mandate, if they are. */
export function findBreach(weights: bigint[], rules: Rules): string | null {
  const { least, most, largest } = limitsOf(rules);
  const slack = (limit: bigint) =>
    rules.version === 1 ? 0n : ((limit > WHOLE ? limit : WHOLE) - 1n) / 10n ** 6n;
  const gross = sum(weights.map(sizeOf));
  const total = `The weights come to ${toPercent(gross)}%, and the season`;
  if (gross > most + slack(most)) return `${total} allows at most ${toPercent(most)}%.`;
  // Each weight may have lost up to one unit when it was cut.
  if (gross + BigInt(weights.length) < least - slack(least))
    return `${total} needs at least ${toPercent(least)}%.`;
  const place = weights.findIndex((weight) => sizeOf(weight) > largest + slack(largest));
  return place < 0
    ? null
    : `${rules.assets[place]} is over the limit of ${toPercent(largest)}% for one asset.`;
}
