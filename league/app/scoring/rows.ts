/** From a field's running sums and tracks to a board: figures, gates and verdicts. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import type { GateResult, Row, Verdict } from "./board.ts";
import { resampler } from "./bootstrap.ts";
import { disqualifies, mandate, process } from "./conduct.ts";
import { zScore } from "./deflation.ts";
import { quote, ScoringError } from "./errors.ts";
import { combineLogE, logEValue } from "./evalue.ts";
import { figure, normalCdf, saturate } from "./exact.ts";
import { type Case, GATES, result, type Track } from "./gates.ts";
import type { EntryInput, Judging, SeasonInput } from "./inputs.ts";
import type { Moments } from "./moments.ts";
import { boardOrder, place } from "./ranking.ts";
import { checkJudging, numberOf, type Scorer, settingsOf } from "./settings.ts";
import { hurdles, isRobust } from "./spread.ts";
import type { Tally } from "./tally.ts";

/** What all the rows of a board share. */
export interface Field extends Pick<SeasonInput, "judging" | "seed" | "final" | "noAwards"> {
  scorer: Scorer;
  periodsPerYear: number;
  maxDrawdown: number | null;
  /** How many were tried in all, if that is more than the entries. */
  trials: number;
}

/** What one row is made from. */
export interface Evidence extends Omit<EntryInput, "runs" | "unknown"> {
  tally: Tally;
  /** The deepest of the entry's runs, or infinity if one was ruined. */
  runDrawdown: number;
  rps: number;
  /** Only a final board has it. */
  track: Track | null;
}

export function checkField({ scorer, judging, periodsPerYear }: Field, entries: { name: string }[]): void {
  checkJudging(scorer, judging);
  if (!(periodsPerYear >= 1e-12 && periodsPerYear <= 1e12)) {
    throw new ScoringError(`periods_per_year is ${periodsPerYear}. Give a positive number, such as 252.`);
  }
  const names = new Set<string>();
  for (const { name } of entries) {
    if (names.has(name))
      throw new ScoringError(`two entries are named ${quote(name)}. Give each its own name.`);
    names.add(name);
  }
}

export function boardOf(field: Field, entries: Evidence[]): Row[] {
  const { judging, final, noAwards } = field;
  const deflation = settingsOf(judging, "deflation");
  const shared = BigInt(Math.max(entries.length, field.trials, numberOf(deflation, "min_trials")));
  const rivals = entries.map(({ tally, track }) => ({
    moments: tally.sums.moments(),
    returns: track?.returns,
  }));
  const hurdleOf = hurdles(rivals, deflation, field.periodsPerYear);
  const robust = isRobust(deflation);
  const mandateOf = mandate(settingsOf(judging, "mandate"), field.maxDrawdown);
  const resample = resampler(final ? rivals.map(({ returns }) => returns!) : [], field.seed);
  const soft = new Set(judging.gates.filter((rule) => !rule.hard).map((rule) => rule.name));
  const isSupplied = entries.some(({ provenance }) => provenance === "supplied");

  const rows = entries.map((entry, index): Row => {
    const { name, provenance, tally, track, flags } = entry;
    const { moments } = rivals[index]!;
    const trials = saturate(shared + entry.trials);
    const z = zScore(moments, hurdleOf(moments, Number(trials)), robust);
    const deflated = { psr: normalCdf(zScore(moments, 0, robust)), dsr: normalCdf(z), z };
    const gates = track
      ? finalGates({ track, tally, moments, trials: Number(trials), dsr: deflated.dsr, resample }, judging)
      : [];
    gates.push(process(field.scorer, flags), mandateOf(flags, tally, entry.runDrawdown));
    if (final && noAwards) gates.push(result("season", "inconclusive", noAwards));
    const figures = figuresOf(field, entry, moments, deflated, isSupplied);
    const verdict = verdictOf(gates, soft, final);
    return { entry: name, position: null, verdict, provenance, trials, bars: moments.bars, figures, gates };
  });

  // An operator who gives up on a run must not thereby lock in its gains.
  const isUnknown = ({ flags }: Evidence) => flags.has("reveal-owed") || (final && flags.has("run-pending"));
  const placed = rows.filter((row, index) => row.verdict !== "disqualified" && !isUnknown(entries[index]!));
  place(placed, judging.rank);
  return rows.sort(boardOrder);
}

function figuresOf(
  { judging, periodsPerYear }: Field,
  { tally, carriedLogE, rps }: Evidence,
  moments: Moments,
  { psr, dsr, z }: { psr: number; dsr: number; z: number },
  isSupplied: boolean,
): Row["figures"] {
  // A return that never varies is interest. A supplied track that never loses has yet to show its risk.
  const isRiskless = Number.isNaN(moments.sharpe) || (isSupplied && !tally.worst);
  const logE = Math.min(logEValue(tally.logWealth), isRiskless ? 0 : Infinity);
  const figures: Row["figures"] = new Map()
    .set("total_return", figure(tally.curve.totalReturn()))
    .set("sharpe", figure(moments.sharpe * Math.sqrt(periodsPerYear)))
    .set("psr", figure(psr))
    .set("dsr", figure(dsr))
    .set("dsr_z", figure(z))
    .set("max_drawdown", figure(tally.curve.maxDrawdown()))
    .set("log_e_value", combineLogE(figure(logE)!, carriedLogE));
  if (judging.rank === "dsr") figures.set("mean_return", figure(moments.mean));
  if (judging.rank === "m6_rank") {
    figures
      .set("m6_ir", figure(tally.curve.informationRatio(moments.bars)))
      .set("rps", figure(rps))
      .set("m6_rank", null);
  }
  return figures;
}

function finalGates(entry: Case, judging: Judging): GateResult[] {
  const results = judging.gates.flatMap(({ name, settings }) => GATES[name]?.(entry, settings) ?? []);
  const needsSample = judging.gates.some(({ name, hard }) => name === "sample" && hard);
  if (!needsSample || results.some(({ name, status }) => name === "sample" && status === "pass"))
    return results;
  // On such a sample the other tests show neither skill nor the lack of it.
  return results.map((gate) =>
    gate.status === "inconclusive" ? gate : { ...gate, status: "inconclusive", reason: "no-sample" },
  );
}

/** A row's verdict, from its gates and the names of the soft ones. */
export function verdictOf(gates: GateResult[], soft: Set<string>, final: boolean): Verdict {
  const unmet = gates.filter(({ name, status }) => status !== "pass" && !soft.has(name));
  if (unmet.some(disqualifies)) return "disqualified";
  if (!final || unmet.some(({ status }) => status === "pending")) return "provisional";
  if (unmet.some(({ status }) => status === "fail")) return "ineligible";
  return unmet.length ? "inconclusive" : "eligible";
}
