/** When things are due. A statement is in time if it is appended before its deadline, not at it. */

import type { Chain, Round, Rules } from "./season.ts";
import { type Entry, refuse, type Season } from "./state.ts";

export function roundOf(rules: Rules, round: number): Round {
  return rules.rounds[round - 1] ?? refuse(`Season ${rules.name} has no round ${round}.`);
}

/** A held-out season may be set in the past, and then its decisions are due when entries close. */
export function deadline(rules: Rules, round: number): number {
  const own = roundOf(rules, round).deadline;
  return rules.kind === "held-out" ? Math.max(own, rules.entries.close ?? 0) : own;
}

export function entriesClose(rules: Rules): number {
  if (rules.kind === "held-out") return rules.entries.close ?? 0;
  const latest = deadline(rules, rules.entries.late ? rules.rounds.length : 1);
  return Math.min(latest, rules.entries.close ?? latest);
}

export function isOpen(season: Season, round: number, time: number): boolean {
  const ended = season.cancelled || (season.released > 0 && season.rules.kind === "held-out");
  return !ended && time < deadline(season.rules, round);
}

/** How many of the numbers from 1 to `count` pass a test that, once failed, fails for all that follow. */
export function countWhile(count: number, passes: (number: number) => boolean): number {
  let passed = 0;
  let failed = count + 1;
  while (failed - passed > 1) {
    const middle = (passed + failed) >> 1;
    if (passes(middle)) passed = middle;
    else failed = middle;
  }
  return passed;
}

export function nextOpenRound(season: Season, time: number): number | null {
  const { length } = season.rules.rounds;
  const closed = countWhile(length, (round) => !isOpen(season, round, time));
  return closed < length ? closed + 1 : null;
}

/** The next open round. Where the rounds are yet to be cut, it is round 1 until entries close. */
export function firstChangeableRound(season: Season, time: number): number | null {
  const isUncut = !season.rules.rounds.length && time < entriesClose(season.rules);
  return isUncut ? 1 : nextOpenRound(season, time);
}

/** As far as the time goes. An entrant whom a ruling admitted may enter while any round is open. */
export function mayEnter(season: Season, entrant: string, time: number): boolean {
  if (season.admitted.includes(entrant.toLowerCase())) return nextOpenRound(season, time) !== null;
  return time < entriesClose(season.rules) && !season.cancelled;
}

export function lastRound(season: Season): number {
  return season.cancelled ? season.released : Math.max(season.rules.rounds.length, season.released);
}

/** The last round in which an entry takes part. */
export function lastPlayed(season: Season, entry: Entry): number {
  return Math.min(lastRound(season), (entry.withdrawn?.round ?? Infinity) - 1);
}

/** When a round's reveals fall due. In a held-out season that waits for the data. */
export function owedFrom(season: Season, round: number): number | null {
  const { rules, released, releasedAt } = season;
  if (round > lastRound(season)) return null;
  if (rules.kind === "held-out") return released ? releasedAt + rules.reveal.after : null;
  return roundOf(rules, round).end + rules.reveal.after;
}

/** The last round that a board scores: its prices are out, and its reveals are owed. */
export function throughRound(season: Season, time: number): number {
  return countWhile(season.released, (round) => (owedFrom(season, round) ?? Infinity) <= time);
}

export function allReleased(season: Season): boolean {
  return season.cancelled || (season.released > 0 && season.released === lastRound(season));
}

/** Null until every round is released. */
export function graceEnds(season: Season): number | null {
  if (!allReleased(season)) return null;
  const lastOwed = season.released ? owedFrom(season, season.released) : null;
  return Math.max(Math.max(season.releasedAt, lastOwed ?? 0) + season.rules.reveal.grace, season.graceUntil);
}

/** Whether grace has ended. One entry's may end later than the season's. */
export function isTooLate(season: Season, time: number, entry?: Entry): boolean {
  return time >= Math.max(graceEnds(season) ?? Infinity, entry?.revealUntil ?? 0);
}

/** When the season is settled, unless a correction, a ruling or another board comes first. */
function settlesAt({ finalSince, rules }: Season): number | null {
  return finalSince === null || rules.disputes === undefined ? null : finalSince + rules.disputes;
}

export function isSettled(season: Season, time: number): boolean {
  return time >= (settlesAt(season) ?? Infinity);
}

/** When grace ends, or else the soonest that it can. */
export function lastChance(season: Season): number {
  const { rules, graceUntil } = season;
  return (
    graceEnds(season) ?? Math.max(secretUntil(rules, rules.rounds.length) + rules.reveal.grace, graceUntil)
  );
}

/** The soonest that a round's reveals can fall due. */
export function secretUntil(rules: Rules, round: number): number {
  const since = rules.kind === "held-out" ? deadline(rules, rules.rounds.length) : roundOf(rules, round).end;
  return since + rules.reveal.after;
}

export function timelockRound(rules: Rules, chain: Chain, round: number): number {
  return 1 + Math.max(0, Math.ceil((secretUntil(rules, round) - chain.genesis) / chain.period));
}
