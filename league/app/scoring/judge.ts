/** Judges a user's own returns by the same gates that judge a season. */

import type { Row } from "./board.ts";
import { quote, ScoringError, unknown } from "./errors.ts";
import { PRESET_NAMES, presetJudging } from "./presets.ts";
import { boardOf, type Field } from "./rows.ts";
import { evidenceOf } from "./supplied.ts";
import { checkUnits } from "./units.ts";

/** Simple returns, one for each bar, as fractions: 0.01 is a gain of 1%. Each is from -1 to 1000. */
export type Returns = readonly number[] | Float64Array;

export interface ScoreOptions {
  /** Each strategy's returns, by its name. All start on the same bar, and some may end early. */
  returns: Readonly<Record<string, Returns>> | ReadonlyMap<string, Returns>;
  /** The number of bars in a year, such as 252 for daily bars. */
  periodsPerYear: number;
  /** The set of gates to judge by. It is "standard" by default, and "calibrated" finds more skill. */
  preset?: string;
  /** How many strategies were tried in all, if more than those given. */
  trials?: number;
  /** Returns on the bars of the longest track, or the name of a track, which is then not judged itself. */
  benchmark?: Returns | string;
  /** Says that numbers which look like prices or percents are fractions all the same. */
  units?: "fraction";
  /** Chooses the bootstrap's draws. By default it is empty, as it is in Python's `league.score`. */
  seed?: Uint8Array;
}

const OPTIONS = ["returns", "periodsPerYear", "preset", "trials", "benchmark", "units", "seed"];
const MAX_TRIALS = 1e15;
const MAX_GAIN = 1000;

export function judge(options: ScoreOptions): Row[] {
  const field = fieldOf(options);
  const tracks = tracksOf(options.returns);
  const benchmark = options.benchmark === undefined ? null : takeBenchmark(options.benchmark, tracks);
  if (options.units === undefined) {
    for (const [name, returns] of tracks) checkUnits(`returns[${quote(name)}]`, returns);
    if (benchmark) checkUnits("benchmark", benchmark);
  } else if (options.units !== "fraction") throw wrong("units", options.units, '"fraction", or leave it out');
  const entries = Array.from(tracks, ([name, returns]) =>
    evidenceOf(name, returns, benchmark?.subarray(0, returns.length) ?? null, field.periodsPerYear),
  );
  return boardOf(field, entries);
}

function fieldOf(options: ScoreOptions): Field {
  if (!isRecord(options)) throw wrong("The argument", options, "an object with returns and periodsPerYear");
  for (const key of Object.keys(options)) if (!OPTIONS.includes(key)) throw unknown("option", key, OPTIONS);
  const { periodsPerYear, preset = "standard", trials = 1, seed = new Uint8Array() } = options;
  const judging = presetJudging(preset);
  if (!judging) throw unknown("preset", String(preset), PRESET_NAMES);
  if (!isWithin(periodsPerYear, 1e-6, 1e9)) {
    throw wrong("periodsPerYear", periodsPerYear, "a number from 1e-6 to 1e9, such as 252 for daily bars");
  }
  if (!isWithin(trials, 1, MAX_TRIALS) || !Number.isInteger(trials)) {
    throw wrong("trials", trials, "a whole number from 1 to 1e15");
  }
  if (!(seed instanceof Uint8Array)) throw wrong("seed", seed, "a Uint8Array");
  return { scorer: 2, judging, seed, final: true, noAwards: null, periodsPerYear, maxDrawdown: null, trials };
}

function tracksOf(given: ScoreOptions["returns"]): Map<string, Float64Array> {
  if (!isRecord(given)) throw wrong("returns", given, "arrays by name, as in { trend: [0.01, -0.02] }");
  const named: [unknown, Returns][] = given instanceof Map ? [...given] : Object.entries(given);
  if (!named.length) throw new ScoringError("returns has no tracks. Give at least one.");
  return new Map(
    named.map(([name, returns]) => {
      if (typeof name !== "string" || !name)
        throw wrong("A name in returns", name, "each track some text as its name");
      return [name, checked(`returns[${quote(name)}]`, returns)];
    }),
  );
}

/** A benchmark that is one of the tracks is taken out of them. */
function takeBenchmark(given: Returns | string, tracks: Map<string, Float64Array>): Float64Array {
  const isName = typeof given === "string";
  const benchmark = isName ? tracks.get(given) : checked("benchmark", given);
  if (!benchmark) throw unknown("benchmark track", String(given), tracks.keys());
  if (isName) tracks.delete(given);
  if (!tracks.size) throw new ScoringError("The only track is the benchmark. Give one to judge beside it.");
  const bars = [...tracks.values()].reduce((most, track) => Math.max(most, track.length), 0);
  if (isName ? benchmark.length < bars : benchmark.length !== bars) {
    throw new ScoringError(
      `The benchmark has ${benchmark.length} bars and the returns have ${bars}. Give the same bars.`,
    );
  }
  return benchmark;
}

function checked(place: string, returns: Returns): Float64Array {
  if (!Array.isArray(returns) && !(returns instanceof Float64Array))
    throw wrong(place, returns, "an array of returns");
  if (!returns.length) throw new ScoringError(`${place} is empty. Give at least one return.`);
  const bar = returns.findIndex((gain) => !isWithin(gain, -1, MAX_GAIN));
  if (bar >= 0) {
    throw wrong(
      `${place}[${bar}]`,
      returns[bar],
      `a fraction from -1 to ${MAX_GAIN}: 0.01 for a gain of 1%, and 0 for a flat bar`,
    );
  }
  return new Float64Array(returns);
}

function isWithin(value: unknown, low: number, high: number): boolean {
  return typeof value === "number" && value >= low && value <= high;
}

function isRecord(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

function wrong(place: string, value: unknown, wanted: string): ScoringError {
  return new ScoringError(`${place} is ${shown(value)}. Give ${wanted}.`);
}

function shown(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "string") return quote(value);
  if (typeof value === "number" || value === null) return String(value);
  return Array.isArray(value) ? "an array" : `of the type ${typeof value}`;
}
