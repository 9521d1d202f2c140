/**
 * The plain rules that a season is held to, in place of those that its operator chose.
 *
 * An operator picks the gates, the benchmark, the gap rule, the bars a year and the cash rate. Each can make luck
 * look like skill.
 */

import { FIGURE_SCALE, type Row } from "../../scoring/board.ts";
import type { SeasonInput } from "../../scoring/inputs.ts";
import { presetJudging, presetTerms } from "../../scoring/presets.ts";
import { departures } from "../departures.ts";
import { DAY, SETTLED, shownRate, YEAR } from "./bar-rate.ts";
import { percent } from "./words.ts";

/** Of equity, for each year or part of one, by which two total returns may differ. */
const TOLERANCE = 0.0025;
/** By which two Sharpe ratios, or two log e-values, may differ. */
const FIGURE_TOLERANCE = 0.1;
/** A lower e-value is barely worth a mention, on Jeffreys' scale. */
const SLIGHT_LOG_E = Math.log(3);

export interface Variant {
  /** Its terms are the season's own object, if they are the same. */
  given: SeasonInput;
  /** Each way in which the operator's rules differ from it. */
  differences: string[];
}

/** The season under a preset: at its own cash rate, and then at 0. `margin` is for `isFlattered`. */
export function yardstick(given: SeasonInput, preset: string): { variants: Variant[]; margin: number } {
  const { terms, rounds } = given;
  const { benchmark, gaps } = presetTerms(preset) ?? terms;
  const judging = presetJudging(preset) ?? given.judging;
  // Each round starts with the last bar of the one before.
  const times = rounds.flatMap((bars, at) => bars.times.slice(Math.min(at, 1)));
  const span = (times.at(-1) ?? 0) - (times[0] ?? 0);
  const periodsPerYear = shownRate(times, terms.periodsPerYear);
  const shared: string[] = [];
  if (terms.benchmark !== benchmark) {
    shared.push(terms.benchmark === "none" ? "there is no benchmark" : "the benchmark is its own");
  }
  if (terms.gaps !== gaps) shared.push("an order fills at a stale price");
  if (periodsPerYear !== terms.periodsPerYear) {
    shared.push(`it counts ${terms.periodsPerYear} bars a year, where the dates show ${periodsPerYear}`);
  }
  // The scorer pays cash by the bar, and a bank by the day. Any shortfall would pass for riskless skill.
  const accrual = span < SETTLED ? 1 : Math.max((periodsPerYear * span) / YEAR / (times.length - 1), 1);
  const variants = [...new Set([terms.cashRate, 0])].map((rate) => {
    const cashRate = rate * accrual;
    const changes = [...shared];
    if (rate !== terms.cashRate) changes.push(`its cash rate is ${percent(terms.cashRate)}, not 0%`);
    if (rate !== cashRate) {
      changes.push(`its bars earn interest for only ${percent(1 / accrual)} of the time that they span`);
    }
    const plain = changes.length ? { ...terms, benchmark, gaps, periodsPerYear, cashRate } : terms;
    return {
      given: { ...given, terms: plain, judging },
      differences: [...departures(given.judging, preset), ...changes],
    };
  });
  return { variants, margin: TOLERANCE * Math.max(Math.ceil((span - DAY) / YEAR), 1) };
}

/** NaN where it is undefined. */
function figure(row: Row, name: string): number {
  return Number(row.figures.get(name) ?? Number.NaN) / FIGURE_SCALE;
}

export function isEligible(row: Row): boolean {
  return row.verdict === "eligible";
}

/** Whether `row` looks better than `fair`, beyond tolerance. */
export function isFlattered(row: Row, fair: Row, margin: number): boolean {
  const equity = (of: Row) => 1 + figure(of, "total_return");
  return (
    (isEligible(row) && !isEligible(fair)) ||
    (equity(row) - equity(fair)) / Math.max(equity(fair), 1 / FIGURE_SCALE) > margin ||
    figure(row, "sharpe") > figure(fair, "sharpe") + FIGURE_TOLERANCE ||
    figure(row, "log_e_value") > Math.max(figure(fair, "log_e_value") + FIGURE_TOLERANCE, SLIGHT_LOG_E)
  );
}

export function isWorse(row: Row, other: Row): boolean {
  if (isEligible(row) !== isEligible(other)) return isEligible(other);
  return figure(row, "total_return") < figure(other, "total_return");
}

/** The e-value is given where it differs from the other row's. */
export function describe(row: Row, other: Row): string {
  const sharpe = figure(row, "sharpe");
  const logE = figure(row, "log_e_value");
  const figures = [
    `return ${percent(figure(row, "total_return"))}`,
    Number.isNaN(sharpe) ? "no Sharpe ratio" : `Sharpe ${sharpe.toFixed(2)}`,
  ];
  if (Math.abs(logE - figure(other, "log_e_value")) > FIGURE_TOLERANCE) {
    figures.push(`e-value ${Math.exp(Math.min(logE, 700)).toPrecision(3)}`);
  }
  const verdict = row.verdict === "ineligible" ? 'marked "skill not shown"' : row.verdict;
  return `${verdict} (${figures.join(", ")})`;
}
