/** Which rounds an entry plays, and which of them still wait for a reveal, a run or a board. */

import { allReleased, deadline, isTooLate, throughRound } from "./calendar.ts";
import { HOST_FAULTS } from "./limits.ts";
import type { Entry, Run, Season } from "./state.ts";

/** Whether it takes part in a round, of those up to `through`. */
export function plays({ firstRound, withdrawn }: Entry, round: number, through = round): boolean {
  return firstRound <= round && round <= through && round < (withdrawn?.round ?? Infinity);
}

/** The rounds that it plays, from `first` to `through`. */
export function played(entry: Entry, first: number, through: number): number[] {
  const rounds: number[] = [];
  for (let round = Math.max(first, entry.firstRound); plays(entry, round, through); round++)
    rounds.push(round);
  return rounds;
}

/** The rounds up to `through` that cannot be scored for want of a reveal in time. */
export function unrevealed(entry: Entry, through: number): number[] {
  if (entry.decides === "sealed") return entry.pending.filter((round) => plays(entry, round, through));
  return entry.revealed === null || entry.isRevealLate ? played(entry, 1, through) : [];
}

/** Whether it is ruled out so that it has no slot, publishes no strategy and holds up no board. */
export function isSetAside({ rules }: Season, { ruledOut }: Entry): boolean {
  return rules.version > 1 && ruledOut !== null;
}

/** Whether no board waits any longer for what the entry has not revealed. */
export function isWithheld(season: Season, entry: Entry, time: number): boolean {
  return isSetAside(season, entry) || isTooLate(season, time, entry);
}

/** Whether the operator has yet to run this seed for a released round. */
export function isDue(season: Season, entry: Entry, run: Run): boolean {
  const isGivenUp = run.hostFaults >= HOST_FAULTS || entry.runs.some((each) => each.failed);
  return !isGivenUp && !isSetAside(season, entry) && plays(entry, run.through + 1, season.released);
}

/** All prices are out, every reveal is in or its grace is over, and all revealed code has been run. */
export function isFinal(season: Season, entries: Entry[], time: number): boolean {
  if (!allReleased(season) || throughRound(season, time) < season.released) return false;
  return entries.every((entry) =>
    unrevealed(entry, season.released).length
      ? isWithheld(season, entry, time)
      : !entry.runs.some((run) => isDue(season, entry, run)),
  );
}

/** The entry's rounds that a board through round `scored` leaves out. A cancellation stops those still open. */
export function unscoredRounds(season: Season, entry: Entry, scored: number): number[] {
  const { rules, cancelled, releasedAt } = season;
  const rounds = played(entry, scored + 1, rules.rounds.length);
  return cancelled ? rounds.filter((round) => deadline(rules, round) <= releasedAt) : rounds;
}
