/**
 * Computes a season's board from the state. It depends only on the records so far and on one instant.
 *
 * A private season is projected through the last round that the reader can open.
 */

import type { Decision, EntryInput, Flag, NoDecision, SeasonInput, Terms } from "../scoring/inputs.ts";
import { rounded, type SignedBoard } from "./boards.ts";
import { countWhile, throughRound } from "./calendar.ts";
import { carrier } from "./chains.ts";
import { withLastPrices } from "./delisting.ts";
import type { Reader } from "./reader.ts";
import { isFinal, isWithheld, played, plays, unrevealed } from "./rounds.ts";
import { isPrivate, type Rules } from "./season.ts";
import { type Entry, noAwardsOf, type Run, type Season, type State } from "./state.ts";
import { parseDecision, withinLimits } from "./weights.ts";

export function project(state: State, reader: Reader, season: Season, time: number): SignedBoard {
  const given = seasonInput(state, reader, season, time);
  const rows = reader.score(season, given);
  return {
    league: state.league.id,
    season: season.name,
    rehearsal: state.league.rehearsal,
    scorer: season.rules.scorer,
    through_round: given.rounds.length,
    final: given.final,
    no_awards: given.noAwards,
    restates: season.restates,
    rows: isPrivate(season.rules) ? rows.map(rounded) : rows,
  };
}

export function seasonInput(state: State, reader: Reader, season: Season, time: number): SeasonInput {
  const input = (of: Season, carried: (entry: Entry) => bigint): SeasonInput => {
    const { rules } = of;
    const due = throughRound(of, time);
    const through = Math.min(due, reader.openedRounds(of));
    const releases = Array.from({ length: through }, (_, at) => state.release(of, at + 1));
    const entries = state.entries(of);
    return {
      seed: of.seed,
      terms: termsOf(rules),
      judging: rules,
      history: releases[0] ? reader.history(releases[0], rules.assets.length) : null,
      rounds: withLastPrices(
        of,
        releases.map((release) => reader.bars(release, rules.assets.length)),
      ),
      entries: entries.map((entry) => ({
        name: entry.name,
        provenance: entry.decides === "code" ? "executed" : "sealed",
        trials: entry.trials,
        runs: decisionsOf(state, rules, entry),
        carriedLogE: carried(entry),
        ...conductOf(entry, through, isWithheld(of, entry, time)),
      })),
      final: through === due && isFinal(of, entries, time),
      noAwards: noAwardsOf(of),
    };
  };
  // The gates that a final board adds bear on no e-value, and disqualify nobody.
  const scoreAlone = (of: Season) => reader.score(of, { ...input(of, () => 0n), final: false });
  return input(season, carrier(state, reader, time, scoreAlone));
}

function termsOf(rules: Rules): Terms {
  const { holding, fill, gaps, missed, benchmark, costs, mandate, code, rounds } = rules;
  const windows = code.liquidate ? code.windows : 0;
  const ends = Array.from({ length: windows }, (_, at) => Math.floor((rounds.length * (at + 1)) / windows));
  return {
    periodsPerYear: Number(rules.periods_per_year),
    holding,
    fill,
    gaps,
    missed,
    feeBps: Number(costs.fee_bps),
    spreadBps: Number(costs.spread_bps),
    impactBps: Number(costs.impact_bps),
    borrowBps: Number(costs.borrow_bps),
    financingBps: Number(costs.financing_bps),
    cashRate: Number(rules.cash_rate),
    benchmark: Array.isArray(benchmark) ? rules.assets.map((_, at) => Number(benchmark[at] ?? 0)) : benchmark,
    maxDrawdown: mandate.max_drawdown === null ? null : Number(mandate.max_drawdown),
    liquidateAfter: [...new Set(ends)].filter(Boolean),
  };
}

function conductOf(entry: Entry, through: number, isLate: boolean): Pick<EntryInput, "flags" | "unknown"> {
  const flags = new Map<Flag, number | null>();
  for (const { round, flag } of entry.breaches) {
    if (plays(entry, round, through)) flags.set(flag, Math.min(round, flags.get(flag) ?? round));
  }
  if (entry.ruledOut !== null) flags.set("ruled-out", null);
  if (entry.withdrawn) flags.set("withdrawn", entry.withdrawn.round);
  if (entry.handedOver !== null) flags.set("handed-over", entry.handedOver);
  const hidden = unrevealed(entry, through);
  if (hidden[0])
    return { flags: flags.set(isLate ? "reveal-withheld" : "reveal-owed", hidden[0]), unknown: hidden };
  const unrun = played(entry, firstUnrun(entry.runs), through);
  const failed = entry.runs.filter((run) => run.failed);
  if (failed.length) flags.set("run-failed", firstUnrun(failed));
  else if (unrun[0]) flags.set("run-pending", unrun[0]);
  return { flags, unknown: unrun };
}

/** The first round that one of these has not decided. Without runs, there is none. */
function firstUnrun(runs: Run[]): number {
  return Math.min(...runs.map((run) => run.through)) + 1;
}

function decisionsOf(state: State, rules: Rules, entry: Entry): EntryInput["runs"] {
  const sealed = (round: number): Decision | NoDecision => {
    const { sealed, revealed } = state.slot(entry, round);
    if (entry.pending.includes(round)) return "unknown";
    if (!revealed) return sealed.length ? "unknown" : "missed";
    return (!revealed.isBreach && parseDecision(revealed.decision)) || "flat";
  };
  const unrun = firstUnrun(entry.runs);
  const recorded = ({ parts }: Run, round: number): Decision | NoDecision => {
    if (round >= unrun) return "unknown";
    if (entry.breaches.some((breach) => breach.round === round)) return "flat";
    const part = parts[countWhile(parts.length, (count) => (parts[count - 1]?.first ?? 0) <= round) - 1];
    const weights = part?.weights[round - part.first];
    return weights ? { weights, forecasts: null } : "missed";
  };
  const scored = (decide: typeof sealed) => (round: number) => {
    const decision = plays(entry, round) ? decide(round) : "flat";
    return typeof decision === "string" ? decision : withinLimits(decision, rules);
  };
  if (entry.decides === "sealed") return [scored(sealed)];
  return entry.runs.map((run) => scored((round) => recorded(run, round)));
}
