/** What all of a season's entries share: the assets' past returns and the benchmark. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { Book } from "./book.ts";
import { ScoringError } from "./errors.ts";
import { mean, ratio, total } from "./exact.ts";
import type { Bars, SeasonInput, Terms } from "./inputs.ts";
import { momentsOf } from "./moments.ts";
import { cashReturn, type Move, marks, moves } from "./prices.ts";
import { MAX_ASSETS, WINDOW } from "./risk.ts";

/** The rounds seen so far. Bars count from 0, the first of round 1. */
export class Market {
  readonly assets: number;
  readonly ids: string[] = [];
  /** How many bars there are after each round, from round 0. */
  readonly ends = [0];
  readonly benchmark: number[] = [];
  private readonly terms: Terms;
  /** A row for each bar, in excess of cash. The first `earlier` rows are from before round 1. */
  private readonly returns: Float64Array[];
  private readonly earlier: number;
  private readonly book: Book;

  constructor({ terms, history }: SeasonInput, assets: number) {
    if (assets > MAX_ASSETS) {
      throw new ScoringError(`the season has ${assets} assets. The scorer takes at most ${MAX_ASSETS}.`);
    }
    this.assets = assets;
    this.terms = { ...terms, impactBps: 0, borrowBps: 0, financingBps: 0 };
    this.returns = history
      ? Array.from(moves(history, terms, assets), (move) => this.excess(move)).slice(-WINDOW)
      : [];
    this.earlier = this.returns.length;
    this.book = new Book(assets);
  }

  /** Takes in the next round. The benchmark is a book like any other, but pays no costs. */
  add(bars: Bars): void {
    const { terms, assets, book } = this;
    const charges = new Float64Array(assets);
    book.decided.set(benchmarkWeights(terms, bars, assets));
    book.startRound(true, terms);
    for (const move of moves(bars, terms, assets)) {
      this.returns.push(this.excess(move));
      this.benchmark.push(book.step({ ...move, fill: { prices: move.fill.prices, charges } }, terms, false));
    }
    this.ids.push(bars.id);
    this.ends.push(this.benchmark.length);
  }

  /** The returns in a bar's risk window. */
  past(bar: number): Float64Array[] {
    return this.returns.slice(Math.max(this.earlier + bar - WINDOW, 0), this.earlier + bar);
  }

  /** The median deviation of the assets that moved, or 0 if none did. */
  medianRisk(): number {
    const rows = this.returns.slice(this.earlier);
    const deviations = new Float64Array(this.assets).map(
      (_, asset) => momentsOf(rows.map((row) => row[asset]!)).deviation,
    );
    const moving = deviations.filter((deviation) => deviation > 0).sort();
    return mean(moving.subarray((moving.length - 1) >> 1, (moving.length >> 1) + 1));
  }

  private excess(move: Move): Float64Array {
    const cash = cashReturn(this.terms);
    return move.returns.map((gain) => gain - cash);
  }
}

function benchmarkWeights({ benchmark }: Terms, bars: Bars, assets: number): Float64Array {
  if (typeof benchmark !== "string") return new Float64Array(assets).map((_, asset) => benchmark[asset] ?? 0);
  const members = marks(bars, assets)[0]!.map((price) => (Number.isNaN(price) ? 0 : 1));
  for (const asset of bars.retired) members[asset] = 0;
  const count = total(members);
  return members.map((member) => ratio(member, count));
}
