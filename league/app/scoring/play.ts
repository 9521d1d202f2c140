/** How an entry plays a round: a book for each seed, and the sums of their mean. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { Book, decode } from "./book.ts";
import { largestSize, mean, ratio } from "./exact.ts";
import { CLASSES, type Outcome, outcomesOf, rankedProbabilityScore } from "./forecasts.ts";
import type { Decision, EntryInput, NoDecision, SeasonInput, Terms } from "./inputs.ts";
import type { Market } from "./market.ts";
import { type Move, moves } from "./prices.ts";
import { inUnitsOfRisk, RiskWindow } from "./risk.ts";
import { Curve, Tally } from "./tally.ts";

/** An entry under one seed. */
class Run {
  readonly book: Book;
  readonly curve = new Curve();
  private readonly forecasts: Float64Array;
  private scores = 0;
  private scored = 0;

  constructor(assets: number, hasForecasts: boolean) {
    this.book = new Book(assets);
    this.forecasts = new Float64Array(hasForecasts ? assets * CLASSES : 0);
  }

  decide(decision: Decision | NoDecision, terms: Terms, outcomes: Outcome[]): void {
    const isMissed = decision === "missed";
    if (!isMissed || terms.missed === "flat") {
      const made = typeof decision === "string" ? null : decision;
      decode(made?.weights ?? null, this.book.decided);
      if (this.forecasts.length) decode(made?.forecasts ?? null, this.forecasts);
    }
    this.book.startRound(!isMissed || terms.missed !== "drift", terms);
    if (outcomes.length) {
      this.scores += rankedProbabilityScore(this.forecasts, outcomes);
      this.scored++;
    }
  }

  rps(): number {
    return ratio(this.scores, this.scored, NaN);
  }
}

/** An entry after some rounds. It holds only what it owns, so that the memo can copy it. */
export class Progress {
  rounds = 0;
  readonly runs: Run[];
  readonly tally = new Tally();
  /** Of the last bar. */
  risk = 0;

  constructor(seeds: number, assets: number, hasForecasts: boolean) {
    this.runs = Array.from({ length: seeds }, () => new Run(assets, hasForecasts));
  }

  /** The deepest drawdown of any seed, or infinity if one was ruined. */
  runDrawdown(): number {
    const curves = this.runs.length > 1 ? this.runs.map((run) => run.curve) : [this.tally.curve];
    return curves.reduce((deepest, curve) => Math.max(deepest, curve.fall()), -Infinity);
  }

  rps(): number {
    return mean(this.runs.map((run) => run.rps()));
  }
}

/** An entry bar by bar, for the gates of a final board. A bar that is played again overwrites its cell. */
export interface Tape {
  /** For each seed. */
  returns: number[][];
  /** The gross weight and the largest single one, each the mean of the seeds'. */
  gross: number[];
  largest: number[];
}

export interface Player {
  entry: EntryInput;
  progress: Progress;
  tape: Tape;
}

export function needsForecasts(season: SeasonInput): boolean {
  return season.judging.rank === "m6_rank";
}

/** Plays a round, which the market has seen, for entries that have played the ones before it. */
export function playRound(season: SeasonInput, market: Market, round: number, players: Player[]): void {
  const { terms } = season;
  const bars = season.rounds[round - 1]!;
  const outcomes = needsForecasts(season) ? outcomesOf(bars, market.assets) : [];
  const [first, end] = [market.ends[round - 1]!, market.ends[round]!];
  const liquidates = terms.liquidateAfter.includes(round);
  for (const { entry, progress } of players) {
    progress.rounds = round;
    progress.runs.forEach((run, seed) => {
      run.decide(entry.runs[seed]?.(round) ?? "flat", terms, outcomes);
      if (liquidates && first === end) run.book.standDown();
    });
  }

  const window = new RiskWindow(market.assets);
  const held = new Float64Array(market.assets);
  let bar = first;
  for (const move of moves(bars, terms, market.assets)) {
    window.load(market.past(bar));
    const now = { bar, move, terms, window, held, liquidate: liquidates && bar === end - 1 };
    for (const player of players) playBar(player, now);
    bar++;
  }
}

interface Now {
  bar: number;
  move: Move;
  terms: Terms;
  liquidate: boolean;
  window: RiskWindow;
  /** Room for the mean of an entry's weights. */
  held: Float64Array;
}

function playBar({ progress, tape }: Player, { bar, move, terms, liquidate, window, held }: Now): void {
  const { runs, tally } = progress;
  const seeds = runs.length;
  let gain = 0;
  let cost = 0;
  let gross = 0;
  let largest = 0;
  for (let seed = 0; seed < seeds; seed++) {
    const { book, curve } = runs[seed]!;
    const own = book.step(move, terms, liquidate);
    // A lone seed's curve would be the tally's.
    if (seeds > 1) curve.add(own);
    tape.returns[seed]![bar] = own;
    gain += own;
    cost += book.tradingCost;
    let sizes = 0;
    for (let asset = 0; asset < held.length; asset++) {
      const weight = book.held[asset]!;
      held[asset] = seed ? held[asset]! + weight : weight;
      sizes += Math.abs(weight);
    }
    gross += sizes;
    largest += largestSize(book.held);
  }
  gain /= seeds;
  cost /= seeds;
  if (seeds > 1) for (let asset = 0; asset < held.length; asset++) held[asset]! /= seeds;
  tape.gross[bar] = gross / seeds;
  tape.largest[bar] = largest / seeds;
  tally.addReturn(gain, largestSize(held) > 0);
  if (!window.counts) return;

  const risk = window.riskOf(held);
  // A trade is sized by the larger of the books before and after it. Otherwise the fee for selling nearly
  // everything would be a vast loss for the little that remains.
  const larger = Math.max(risk, progress.risk);
  const u = inUnitsOfRisk(gain + cost, terms.fill === "open" ? larger : risk, cost, larger);
  tally.addU(u, risk, terms.periodsPerYear);
  progress.risk = risk;
}
