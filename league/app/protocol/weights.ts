/** A decision's bytes, and the mandate. A weight is a whole number of units, of which equity has 10^12. */

import Big from "big.js";
import { concat, viewOf } from "../ledger/bytes.ts";
import { CLASSES } from "../scoring/forecasts.ts";
import type { Decision, Flag } from "../scoring/inputs.ts";
import type { Rules } from "./season.ts";

export const WHOLE = 10n ** 12n;
/** Five rounded probabilities seldom sum to exactly 1. */
const FORECAST_SLACK = WHOLE / 1_000n;

/** Cut toward zero, so that weights which keep a limit still keep it. */
export function toUnits(share: Big | string): bigint {
  return BigInt(Big(share).times("1e12").toFixed(0, Big.roundDown));
}

/** Exact, and without the percent sign. */
export function toPercent(units: bigint): string {
  return Big(units.toString()).times("1e-10").toFixed();
}

export function pack(numbers: bigint[]): Uint8Array {
  const bytes = new Uint8Array(8 * numbers.length);
  const view = viewOf(bytes);
  for (const [place, number] of numbers.entries()) view.setBigInt64(8 * place, number);
  return bytes;
}

export function unpack(bytes: Uint8Array): bigint[] {
  const view = viewOf(bytes);
  const numbers: bigint[] = [];
  for (let at = 0; at < bytes.length; at += 8) numbers.push(view.getBigInt64(at));
  return numbers;
}

export function formatDecision(weights: bigint[]): Uint8Array {
  return concat(Uint8Array.of(0), pack(weights));
}

/** Null if it has neither of the two forms. */
export function parseDecision(bytes: Uint8Array): Decision | null {
  const size = (bytes.length - 1) / (hasForecasts(bytes) ? 1 + CLASSES : 1);
  if (size <= 0 || size % 8 || (bytes[0] ?? 0) > 1) return null;
  const forecasts = hasForecasts(bytes) ? bytes.subarray(1 + size) : null;
  return { weights: bytes.subarray(1, 1 + size), forecasts };
}

export function weightsOf(bytes: Uint8Array): bigint[] | null {
  const decision = parseDecision(bytes);
  return decision && unpack(decision.weights);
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

type Limits = Record<"least" | "most" | "largest", bigint>;
const knownLimits = new WeakMap<Rules["mandate"], Limits>();

export function limitsOf({ mandate }: Rules): Limits {
  const limits = knownLimits.get(mandate) ?? {
    least: toUnits(mandate.min_gross),
    most: toUnits(mandate.max_gross),
    largest: toUnits(mandate.max_weight ?? mandate.max_gross),
  };
  knownLimits.set(mandate, limits);
  return limits;
}

/** Why these weights are outside the mandate, if they are. */
export function findBreach(weights: bigint[], rules: Rules): string | null {
  const { least, most, largest } = limitsOf(rules);
  const slack = (limit: bigint) =>
    rules.version === 1 ? 0n : ((limit > WHOLE ? limit : WHOLE) - 1n) / 10n ** 6n;
  const gross = sum(weights.map(sizeOf));
  const total = () => `The weights come to ${toPercent(gross)}%, and the season`;
  if (gross > most + slack(most)) return `${total()} allows at most ${toPercent(most)}%.`;
  // Each weight may have lost up to one unit when it was cut.
  if (gross + BigInt(weights.length) < least - slack(least))
    return `${total()} needs at least ${toPercent(least)}%.`;
  const place = weights.findIndex((weight) => sizeOf(weight) > largest + slack(largest));
  return place < 0
    ? null
    : `${rules.assets[place]} is over the limit of ${toPercent(largest)}% for one asset.`;
}

/** What a decision is flagged for, if anything, in a round that has this many assets. */
export function flagOf(decision: Decision | null, rules: Rules, assets = rules.assets.length): Flag | null {
  const count = (decision?.weights.length ?? 0) / 8;
  if (!decision || !Number.isInteger(count) || !count || count > assets) return "decision-invalid";
  const chances = unpack(decision.forecasts ?? new Uint8Array());
  for (let at = 0; at < chances.length; at += CLASSES) {
    const five = chances.slice(at, at + CLASSES);
    if (five.some((chance) => chance < 0n) || sizeOf(sum(five) - WHOLE) > FORECAST_SLACK) {
      return "decision-invalid";
    }
  }
  return findBreach(unpack(decision.weights), rules) === null ? null : "outside-mandate";
}

/** A decision that has no flag, as it is scored: what is over a limit is brought down to it. */
export function withinLimits(decision: Decision, rules: Rules): Decision {
  if (rules.version === 1) return decision;
  const { most, largest } = limitsOf(rules);
  const weights = unpack(decision.weights).map((weight) =>
    sizeOf(weight) > largest ? (weight / sizeOf(weight)) * largest : weight,
  );
  const gross = sum(weights.map(sizeOf));
  return { ...decision, weights: pack(gross > most ? weights.map((it) => (it * most) / gross) : weights) };
}
