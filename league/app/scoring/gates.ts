/**
 * The gates that a final board adds. Each takes one entry's case and its own settings.
 *
 * A gate compares the signed forms of its value and threshold, so a reader of the board reaches the same
 * answer. A gate that has nothing to work on gives null, and is left out of the row.
 */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import type { GateResult, Status } from "./board.ts";
import type { Resampled } from "./bootstrap.ts";
import { bestOf, corrected, effectiveBars, luckiest, zScore } from "./deflation.ts";
import { figure, log, mean, normalAbove, normalCdf, total } from "./exact.ts";
import { type Moments, momentsOf } from "./moments.ts";
import { controlT, interceptT } from "./regression.ts";
import { numberOf, type Settings } from "./settings.ts";
import type { Tally } from "./tally.ts";

/** An entry's whole track, and what it is compared with. */
export interface Track {
  /** The mean of the seeds. */
  returns: Float64Array;
  /** For each seed. */
  runs: Float64Array[];
  /** The bars at which its own windows start, and at which the last ends. */
  edges: number[];
  benchmark: Float64Array | null;
  /** What `growth` and `tail` measure losses against. It is 0 if nothing moved. */
  referenceRisk: number;
  /** By bar, the gross weight and the largest single one. Supplied returns have neither. */
  weights: { gross: number[]; largest: number[] } | null;
}

export interface Case {
  track: Track;
  tally: Tally;
  moments: Moments;
  trials: number;
  dsr: number;
  resample(track: Float64Array, resamples: number, block: number): Resampled;
}

type Gate = (entry: Case, settings: Settings) => GateResult | null;
type Test = (value: bigint, threshold: bigint) => boolean;

const reaches: Test = (value, threshold) => value >= threshold;
const above: Test = (value, threshold) => value > threshold;
const under: Test = (value, threshold) => value < threshold;

export function result(
  name: string,
  status: Status,
  reason: string,
  value = NaN,
  threshold = NaN,
): GateResult {
  return { name, status, value: figure(value), threshold: figure(threshold), reason };
}

function unsure(name: string, reason = "undefined", value = NaN, threshold = NaN): GateResult {
  return result(name, "inconclusive", reason, value, threshold);
}

function compare(
  name: string,
  value: number,
  passes: Test,
  threshold: number,
  missed = `${name}-missed`,
): GateResult {
  if (Number.isNaN(value) || Number.isNaN(threshold)) return unsure(name, "undefined", NaN, threshold);
  const isMet = passes(figure(value)!, figure(threshold)!);
  return result(name, isMet ? "pass" : "fail", isMet ? `${name}-met` : missed, value, threshold);
}

function evenEdges(bars: number, parts: number): number[] {
  return Array.from({ length: parts + 1 }, (_, part) => Math.floor((part * bars) / parts));
}

function cut(values: Float64Array, edges: number[]): Float64Array[] {
  return edges.slice(1).map((end, part) => values.subarray(edges[part], end));
}

/** Values by bar, cut at the track's own windows if it has several, and else into equal ones. */
function windowsOf(values: Float64Array, { edges }: Track, settings: Settings): Float64Array[] {
  return cut(values, edges.length > 2 ? edges : evenEdges(values.length, numberOf(settings, "windows")));
}

const isEmpty = (part: Float64Array) => !part.length;
const isConstant = (moments: Moments) => Number.isNaN(moments.sharpe);
const lowest = (values: number[]) => values.reduce((least, value) => Math.min(least, value));

/** The mean of the `worst` share of the values, rounded up to a count, over the reference risk. */
function worstShare(values: ArrayLike<number>, least: number, track: Track, settings: Settings): number {
  const count = Math.max(Math.ceil(values.length * numberOf(settings, "worst") - 1e-9), least);
  return mean(new Float64Array(values).sort().subarray(0, count)) / (track.referenceRisk || NaN);
}

function bootstrap({ track, resample }: Case, settings: Settings): Resampled {
  return resample(track.returns, numberOf(settings, "resamples"), numberOf(settings, "block"));
}

export const GATES: Record<string, Gate> = {
  sample({ tally, moments }, settings) {
    const { bars } = moments;
    const least = numberOf(settings, "min_bars");
    const exposure = Math.min(numberOf(settings, "min_exposed"), bars);
    const effective = Math.min(numberOf(settings, "min_effective"), Math.floor(bars / 4));
    if (bars < least) return unsure("sample", "too-few-bars", bars, least);
    if (tally.exposed < exposure) return unsure("sample", "rarely-exposed", tally.exposed, exposure);
    if (isConstant(moments)) return unsure("sample", "constant");
    if (!tally.best || !tally.worst) return unsure("sample", "one-sided");
    if (effectiveBars(moments) < effective)
      return unsure("sample", "smoothed", effectiveBars(moments), effective);
    return compare("sample", bars, reaches, least);
  },

  deflation({ dsr }, settings) {
    return compare("deflation", dsr, reaches, numberOf(settings, "min_dsr"));
  },

  skill({ moments, trials }, settings) {
    const quantile = luckiest(trials, numberOf(settings, "alpha"));
    return compare("skill", zScore(moments, 0, true), reaches, corrected(quantile, moments));
  },

  sizing({ track, tally, trials }, settings) {
    if (!track.weights) return null;
    return compare("sizing", tally.sizingZ(), reaches, normalAbove(numberOf(settings, "alpha") / trials));
  },

  reliability({ track }, settings) {
    const runs = track.runs.flatMap((run) => windowsOf(run, track, settings));
    if (runs.some(isEmpty)) return unsure("reliability");
    const least = numberOf(settings, "min_psr");
    if (least) {
      const psrs = runs.map((run) => normalCdf(zScore(momentsOf(run), 0, false)));
      return compare("reliability", lowest(psrs), reaches, least);
    }
    // The sign decides, not the signed figure, which would round a very small bet's mean to 0.
    const worst = lowest(runs.map(mean));
    return result(
      "reliability",
      worst > 0 ? "pass" : "fail",
      worst > 0 ? "runs-gained" : "run-lost",
      worst,
      0,
    );
  },

  folds({ track: { returns } }, settings) {
    const groups = cut(returns, evenEdges(returns.length, numberOf(settings, "groups")));
    if (groups.some(isEmpty)) return unsure("folds");
    const fold = groups
      .sort((one, other) => total(one) - total(other))
      .slice(0, numberOf(settings, "held_out"));
    return compare("folds", mean(fold.flatMap((group) => [...group])), above, numberOf(settings, "min_mean"));
  },

  significance(entry, settings) {
    const limit = numberOf(settings, "max_p");
    if (isConstant(entry.moments)) return unsure("significance", "undefined", NaN, limit);
    const { mean, means } = bootstrap(entry, settings);
    let hits = 0;
    for (let at = 0; at < means.length; at++) if (means[at]! >= 2 * mean) hits++;
    return compare("significance", (hits + 1) / (means.length + 1), under, limit);
  },

  interval(entry, settings) {
    if (isConstant(entry.moments)) return unsure("interval");
    const means = bootstrap(entry, settings).means.slice().sort();
    // The place is worked out from the level as a decimal, which has at most twelve digits after its point.
    const outside = BigInt(1e12 - Math.round(numberOf(settings, "level") * 1e12));
    return compare("interval", means[Number((BigInt(means.length - 1) * outside) / BigInt(2e12))]!, above, 0);
  },

  exposure({ track, moments, trials }, settings) {
    if (!track.benchmark) return null;
    const deflate = settings.get("deflate");
    const t = isConstant(moments) ? NaN : interceptT(track.returns, track.benchmark);
    const least = bestOf(deflate === "false" ? 1 : trials, numberOf(settings, "min_t"));
    return compare("exposure", t, reaches, deflate === "corrected" ? corrected(least, moments) : least);
  },

  control({ track }, settings) {
    if (!track.benchmark) return unsure("control", "no-benchmark");
    return compare("control", controlT(track.returns, track.benchmark), reaches, numberOf(settings, "min_t"));
  },

  // Neither a season nor `score` has the returns of a search's configurations, or of an incumbent.
  pbo: () => unsure("pbo", "no-configurations"),
  incumbent: () => null,

  growth({ track }, settings) {
    const windows = windowsOf(
      track.returns.map((gain) => log(1 + gain)),
      track,
      settings,
    );
    if (windows.some(isEmpty)) return unsure("growth");
    const scores = windows.map((logs) => total(logs) / Math.sqrt(logs.length));
    return compare("growth", worstShare(scores, 2, track, settings), above, numberOf(settings, "min_growth"));
  },

  tail({ track }, settings) {
    return compare(
      "tail",
      -worstShare(track.returns, 1, track, settings),
      under,
      numberOf(settings, "max_loss"),
    );
  },

  activity({ track }, settings) {
    if (!track.weights) return null;
    const { gross, largest } = track.weights;
    const least = numberOf(settings, "min_weight");
    const active = Float64Array.from(largest, (size) => (size >= least ? 1 : 0));
    const windows = windowsOf(active, track, settings).filter((bars) => bars.includes(1)).length;
    const whenActive = mean(gross.filter((_, bar) => active[bar]));
    const tests = [
      compare("activity", mean(gross), reaches, numberOf(settings, "min_gross")),
      compare("activity", windows, reaches, numberOf(settings, "min_windows"), "few-active-windows"),
      compare("activity", whenActive, reaches, numberOf(settings, "min_active_gross"), "thin-when-active"),
    ];
    return tests.find((test) => test.status === "fail") ?? tests[0]!;
  },
};
