/** Every gate's settings, with their defaults and bounds. */

import { quote, ScoringError, unknown } from "./errors.ts";
import type { GateRule, Judging } from "./inputs.ts";

export type Scorer = 1 | 2;
export type Settings = GateRule["settings"];

interface Kind {
  usual: string;
  allows(text: string): boolean;
  wanted: string;
}

const DECIMAL = /^-?[0-9]{1,12}(\.[0-9]{1,12})?$/;

function number(usual: string, low: number, high: number, whole = false): Kind {
  return {
    usual,
    allows: (text) =>
      DECIMAL.test(text) && low <= +text && +text <= high && (!whole || Number.isInteger(+text)),
    wanted: `a ${whole ? "whole " : ""}number from ${low} to ${high}`,
  };
}

/** The first is the default. */
function choice(...texts: [string, ...string[]]): Kind {
  return { usual: texts[0], allows: (text) => texts.includes(text), wanted: `one of ${texts.join(", ")}` };
}

const share = (usual: string) => number(usual, 0, 1);
const count = (usual: string, low: number, high: number) => number(usual, low, high, true);
const min_t = number("2", -100, 100);
const BOOTSTRAP = { resamples: count("2000", 100, 10_000), block: number("10", 1, 1000) };

const FIRST = {
  sample: {
    min_bars: count("40", 2, 1e9),
    min_exposed: count("20", 0, 1e9),
    min_effective: count("20", 0, 1e9),
  },
  deflation: {
    min_dsr: share("0.95"),
    min_trials: count("1", 1, 1e9),
    spread: choice("null", "trials", "votes"),
    min_spread: number("0", 0, 100),
    robust: choice("true", "false"),
  },
  sizing: { alpha: number("0.025", 1e-9, 0.5) },
  reliability: { windows: count("2", 1, 100), min_psr: share("0") },
  folds: { min_mean: number("0", -1, 1), groups: count("6", 2, 100), held_out: count("2", 1, 99) },
  significance: { max_p: share("0.05"), ...BOOTSTRAP },
  interval: { level: number("0.95", 0.5, 0.9999), ...BOOTSTRAP },
  exposure: { min_t, deflate: choice("true", "false") },
  control: { min_t },
  pbo: { max_pbo: share("0.5"), splits: choice("16", "2", "4", "6", "8", "10", "12", "14") },
  incumbent: { min_t },
  growth: { min_growth: number("-0.5", -100, 100), worst: share("0.25"), windows: count("8", 2, 100) },
  tail: { max_loss: number("5", 0, 1000), worst: share("0.05") },
  activity: {
    min_gross: number("0.1", 0, 1000),
    min_active_gross: number("0.25", 0, 1000),
    min_weight: number("0.01", 1e-9, 1000),
    min_windows: count("4", 0, 100),
    windows: count("8", 1, 100),
  },
  process: {},
  mandate: { max_drawdown: share("1"), max_run_drawdown: share("1") },
};

const SECOND = {
  ...FIRST,
  skill: { alpha: number("0.05", 1e-9, 0.5) },
  exposure: { min_t, deflate: choice("true", "false", "corrected") },
};

export type GateName = keyof typeof SECOND;

/** Maps, because a season's text may name a property that every object has. */
function asMaps(gates: Record<string, Record<string, Kind>>): Map<string, Map<string, Kind>> {
  return new Map(Object.entries(gates).map(([name, kinds]) => [name, new Map(Object.entries(kinds))]));
}

const BOUNDS = { 1: asMaps(FIRST), 2: asMaps(SECOND) };
const RANKS = ["dsr_z", "dsr", "sharpe", "total_return", "log_e_value", "m6_rank"];

/** The gates that every board applies, interim ones too. They are always hard. */
export const CONDUCT = ["process", "mandate"];

/** Throws a `ScoringError` unless the scorer can apply these rules, in bounded time. */
export function checkJudging(scorer: Scorer, judging: Judging): void {
  if (!RANKS.includes(judging.rank)) throw unknown("rank key", judging.rank, RANKS);
  const seen = new Set<string>();
  for (const rule of judging.gates) {
    checkRule(scorer, rule);
    if (seen.has(rule.name)) throw new ScoringError(`gate ${rule.name} is listed twice. List it once.`);
    seen.add(rule.name);
  }
  for (const name of CONDUCT) {
    if (!judging.gates.some((rule) => rule.name === name && rule.hard)) {
      throw new ScoringError(`gate ${name} cannot be left out or made soft. Remove that override.`);
    }
  }
}

function checkRule(scorer: Scorer, { name, settings }: GateRule): void {
  const kinds = BOUNDS[scorer].get(name);
  if (!kinds) throw unknown("gate", name, BOUNDS[scorer].keys());
  for (const key of settings.keys()) {
    if (!kinds.has(key)) throw unknown(`${name} setting`, key, kinds.keys());
  }
  for (const [key, kind] of kinds) {
    const text = settings.get(key);
    if (text === undefined || !kind.allows(text)) {
      const found = text === undefined ? "missing" : quote(text);
      throw new ScoringError(`gate ${name}: ${key} is ${found}. Give ${kind.wanted}.`);
    }
  }
  if (name === "folds" && numberOf(settings, "held_out") >= numberOf(settings, "groups")) {
    throw new ScoringError("gate folds: held_out leaves no group to train on. Make it less than groups.");
  }
}

export function defaults(gate: GateName): Settings {
  return new Map(Object.entries<Kind>(SECOND[gate]).map(([key, kind]) => [key, kind.usual]));
}

/** A gate's settings, or its defaults if these rules leave it out. */
export function settingsOf(judging: Judging, gate: GateName): Settings {
  return judging.gates.find((rule) => rule.name === gate)?.settings ?? defaults(gate);
}

export function numberOf(settings: Settings, key: string): number {
  return Number(settings.get(key));
}
