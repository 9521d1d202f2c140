// The app's scorers. It runs the calls on standard input, and prints their results as Python would hold them.
// Bytes are hex, whole numbers that may pass 2^53 are text, and so are numbers that JSON lacks.
import { readFileSync } from "node:fs";
import { ScoringError } from "../../league/app/scoring/errors.ts";
import { combineLogE, logEValue } from "../../league/app/scoring/evalue.ts";
import { exp, figure, log, normalAbove, normalCdf } from "../../league/app/scoring/exact.ts";
import { judge } from "../../league/app/scoring/judge.ts";
import {
  checkJudging,
  DEFAULT_PRESET,
  PRESET_NAMES,
  presetJudging,
  presetTerms,
} from "../../league/app/scoring/presets.ts";
import { Memo, scoreSeason } from "../../league/app/scoring/scorers.ts";

const bytes = (hex) => (hex === null ? null : Uint8Array.from(Buffer.from(hex, "hex")));
const floats = (hex) => new Float64Array(bytes(hex).buffer);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function judgingOf([preset, gates, rank]) {
  return {
    preset,
    rank,
    gates: gates.map(([name, hard, settings]) => ({ name, hard, settings: new Map(settings) })),
  };
}

function barsOf({ close, before, columns, ...rest }) {
  return {
    ...rest,
    close: close.map(floats),
    before: floats(before),
    columns: mapValues(columns, (table) => table.map(floats)),
  };
}

function entryOf({ trials, runs, flags, carriedLogE, ...rest }, asked) {
  const runOf = (plan) => {
    const made = plan.map((it) =>
      typeof it === "string" ? it : { weights: bytes(it[0]), forecasts: bytes(it[1]) },
    );
    return (round) => {
      asked.add(round);
      return made[round - 1];
    };
  };
  return {
    ...rest,
    trials: BigInt(trials),
    runs: runs.map(runOf),
    flags: new Map(flags),
    carriedLogE: BigInt(carriedLogE),
  };
}

function seasonOf({ seed, judging, history, rounds, entries, ...rest }, asked = new Set()) {
  return {
    ...rest,
    seed: bytes(seed),
    judging: judgingOf(judging),
    history: history && barsOf(history),
    rounds: rounds.map(barsOf),
    entries: entries.map((entry) => entryOf(entry, asked)),
  };
}

function plain({ entry, position, verdict, provenance, trials, bars, figures, gates }) {
  const results = gates.map(({ name, status, value, threshold, reason }) => [
    name,
    status,
    value,
    threshold,
    reason,
  ]);
  return [entry, position, verdict, provenance, trials, bars, Object.fromEntries(figures), results];
}

/** What lies behind an entry's figures, before any rounding can hide a last bit. */
function unrounded({ progress }) {
  const { sums, curve, logWealth } = progress.tally;
  const { mean, deviation, skew, kurtosis, dependence } = sums.moments();
  const ofRuns = [progress.runDrawdown(), progress.rps(), progress.risk];
  const ofBets = [progress.tally.sizingZ(), logEValue(logWealth)];
  return [mean, deviation, skew, kurtosis, dependence, curve.totalReturn(), ...ofRuns, ...ofBets];
}

const calls = {
  boards: (scorer, seasons) => {
    const memo = new Memo();
    return seasons
      .map((each) => seasonOf(each))
      .map((season) => ({
        rows: scoreSeason(scorer, season, memo).map(plain),
        unrounded: memo.update(season).players.map(unrounded),
        afresh: scoreSeason(scorer, season).map(plain),
      }));
  },
  asked: (scorer, seasons) => {
    const memo = new Memo();
    return seasons.map((season) => {
      const asked = new Set();
      scoreSeason(scorer, seasonOf(season, asked), memo);
      return [...asked].sort((one, other) => one - other);
    });
  },
  checkJudging: (scorer, judging) => checkJudging(scorer, judgingOf(judging)) ?? null,
  presets: () => [
    DEFAULT_PRESET,
    Object.fromEntries(PRESET_NAMES.map((name) => [name, [presetJudging(name), presetTerms(name)]])),
  ],
  exact: (name, values) => Array.from(floats(values), { exp, figure, log, normalAbove, normalCdf }[name]),
  combineLogE: (one, other) => combineLogE(BigInt(one), BigInt(other)),
  score: (options, seed) => judge(seed ? { ...options, seed: bytes(seed) } : options).map(plain),
};

function run([name, ...given]) {
  try {
    return calls[name](...given);
  } catch (error) {
    if (!(error instanceof ScoringError)) throw error;
    return error.message;
  }
}

function tagged(_key, value) {
  if (typeof value === "bigint") return { int: String(value) };
  if (typeof value === "number" && !(Math.abs(value) < 2 ** 53)) return { float: String(value) };
  return value instanceof Map ? Object.fromEntries(value) : value;
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(run), tagged));
