/** A round earns a level if one checkpoint, cosigned before its start, covers every record that bears on it. */

import { entriesClose, lastRound, roundOf } from "../../protocol/calendar.ts";
import type { Season } from "../../protocol/state.ts";
import type { Due, SeasonMarks } from "./deadlines.ts";
import type { Evidence } from "./evidence.ts";

const LEVELS = ["operator", "timestamped", "witnessed"] as const;

/** How well a round's weakest record is shown to have existed in time. */
export interface Shown extends Due {
  season: Season;
  start: number;
  level: (typeof LEVELS)[number];
  /** Whether a quorum saw it in time, and none has cosigned since. */
  isInDoubt: boolean;
}

/** Of two at one level, the earlier round is the weaker. Of two equals, it is the first. */
export function weaker(one: Shown, other: Shown): Shown {
  const order = LEVELS.indexOf(other.level) - LEVELS.indexOf(one.level) || other.round - one.round;
  return order < 0 ? other : one;
}

/** An amendment is judged once `time` has reached the time that it replaced. */
export function judgeRounds(
  season: Season,
  marks: SeasonMarks,
  evidence: Evidence,
  time: number,
  isRehearsal: boolean,
): Shown[] {
  const { rules } = season;
  const isHeldOut = rules.kind === "held-out";
  const show = (due: Due, start: number): Shown => {
    // Held-out prices existed before any entry, so no anchor can precede them.
    const isSeen = !isHeldOut && evidence.existedBy(due.record) <= due.before;
    const isInDoubt = isSeen && evidence.confirmed < due.before;
    // A real witness signs real time, which a rehearsal's rounds need never reach.
    const isKnown = !isRehearsal && due.round <= season.released;
    const level = isInDoubt && isKnown ? "timestamped" : "witnessed";
    return { ...due, season, start, isInDoubt, level: isSeen ? level : "operator" };
  };
  const count = rules.rounds.length || season.cancelled ? lastRound(season) : 1;
  const rounds: Shown[] = [];
  for (let round = 1, record = 0; round <= count; round++) {
    const start = isHeldOut ? entriesClose(rules) : roundOf(rules, round).start;
    record = Math.max(record, marks.last.get(round) ?? 0);
    rounds.push(show({ round, record, before: start }, start));
  }
  for (const due of marks.amendments) {
    // Rounds that were cut off the end are answered for by the last that remains.
    const round = Math.min(due.round, rules.rounds.length);
    const own = rounds[round - 1];
    if (own && due.before <= time) rounds[round - 1] = weaker(own, show({ ...due, round }, own.start));
  }
  return rounds;
}
