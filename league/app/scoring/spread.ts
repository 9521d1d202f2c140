/** How widely a field's Sharpe ratios vary, and so the hurdle that each must clear. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { effectiveBars, expectedMaximum } from "./deflation.ts";
import { bitLength, dot, quantise, ratio } from "./exact.ts";
import { type Moments, momentsOf } from "./moments.ts";
import { numberOf, type Settings } from "./settings.ts";

const CLONE_COSINE = 0.995;
const LEAST_VOTES = 5;

export interface Rival {
  moments: Moments;
  /** An interim board has none, and so sees no clones. */
  returns: Float64Array | undefined;
}

export function isRobust(deflation: Settings): boolean {
  return deflation.get("robust") === "true";
}

/** Gives the function from a track's moments and trials to its hurdle, for the deflation gate's settings. */
export function hurdles(field: Rival[], settings: Settings, periodsPerYear: number) {
  const varying = field.filter(({ moments }) => !Number.isNaN(moments.sharpe));
  let least = numberOf(settings, "min_spread") / Math.sqrt(periodsPerYear);
  let countsNull = true;
  if (settings.get("spread") === "trials") {
    least = Math.max(least, deviation(varying.map(({ moments }) => moments.sharpe)));
  } else if (settings.get("spread") === "votes") {
    const votes = cloneGroups(varying).map((sharpes) => sharpes.sort()[(sharpes.length - 1) >> 1]!);
    countsNull = votes.length < LEAST_VOTES && !least;
    if (votes.length >= LEAST_VOTES) least = Math.max(least, deviation(votes));
  }

  const robust = isRobust(settings);
  const maxima = new Map<number, number>();
  return (moments: Moments, trials: number): number => {
    if (!maxima.has(trials)) maxima.set(trials, expectedMaximum(trials));
    const nullSpread = countsNull ? Math.sqrt(ratio(1, effectiveBars(moments, robust) - 1)) : 0;
    return Math.max(nullSpread, least) * maxima.get(trials)!;
  };
}

/** Sorted first, so that the order of the entries is no part of the result. */
function deviation(sharpes: number[]): number {
  return momentsOf(new Float64Array(sharpes).sort()).deviation;
}

/** The Sharpe ratios of each group of clones, by single linkage. */
function cloneGroups(field: Rival[]): Float64Array[] {
  if (!field[0]?.returns) return field.map(({ moments }) => Float64Array.of(moments.sharpe));
  const free = new Set(
    field.map(({ moments, returns }) => {
      const whole = returns!.slice();
      quantise(whole, (53 - bitLength(whole.length)) >> 1);
      return { sharpe: moments.sharpe, whole, norm: Math.sqrt(dot(whole, whole)) };
    }),
  );
  const groups = [];
  for (const first of free) {
    free.delete(first);
    const group = [first];
    for (const { whole, norm } of group) {
      for (const other of free) {
        if (other.whole.length !== whole.length) continue;
        if (ratio(Math.abs(dot(whole, other.whole)), norm * other.norm) < CLONE_COSINE) continue;
        free.delete(other);
        group.push(other);
      }
    }
    groups.push(Float64Array.from(group, ({ sharpe }) => sharpe));
  }
  return groups;
}
