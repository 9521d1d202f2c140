/** A season's board, by the version of the scorer that its rules name. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { FIGURE_LIMIT, type Row } from "./board.ts";
import { mean } from "./exact.ts";
import type { Track } from "./gates.ts";
import type { EntryInput, SeasonInput, Terms } from "./inputs.ts";
import type { Market } from "./market.ts";
import { Memo } from "./memo.ts";
import type { Tape } from "./play.ts";
import { boardOf, checkField } from "./rows.ts";
import type { Scorer } from "./settings.ts";

export { Memo };

/**
 * The board after the season's last scored round, in the order shown. A memo changes the time taken, and
 * nothing else. It throws a `ScoringError` for rules that this scorer cannot apply.
 */
export function scoreSeason(scorer: Scorer, season: SeasonInput, memo = new Memo()): Row[] {
  const { judging, seed, final, noAwards, terms } = season;
  const { periodsPerYear, maxDrawdown } = terms;
  const field = { scorer, judging, seed, final, noAwards, periodsPerYear, maxDrawdown, trials: 0 };
  checkField(field, season.entries);
  const { market, players } = memo.update(season);
  const trackOf = final ? trackReader(market, terms) : null;
  const entries = players.map(({ entry, progress, tape }) => ({
    name: entry.name,
    provenance: entry.provenance,
    flags: entry.flags,
    trials: entry.trials,
    carriedLogE: isHidden(entry) ? -FIGURE_LIMIT : entry.carriedLogE,
    tally: progress.tally,
    runDrawdown: progress.runDrawdown(),
    rps: progress.rps(),
    track: trackOf?.(tape) ?? null,
  }));
  return boardOf(field, entries);
}

/** An unrevealed round may have lost everything, so it leaves an e-value of 0. */
function isHidden({ unknown, flags }: EntryInput): boolean {
  return unknown.length > 0 || flags.has("reveal-owed") || flags.has("reveal-withheld");
}

function trackReader(market: Market, terms: Terms): (tape: Tape) => Track {
  // A liquidation ends a window.
  const closings = terms.liquidateAfter.map((round) => market.ends[round] ?? 0);
  const edges = [...new Set([0, ...closings, market.ends.at(-1)!])].sort((one, other) => one - other);
  const benchmark = terms.benchmark === "none" ? null : new Float64Array(market.benchmark);
  const referenceRisk = market.medianRisk();
  return (tape) => {
    const runs = tape.returns.map((run) => new Float64Array(run));
    const returns = runs.length > 1 ? runs[0]!.map((_, bar) => mean(runs.map((run) => run[bar]!))) : runs[0]!;
    return { returns, runs, edges, benchmark, referenceRisk, weights: tape };
  };
}
