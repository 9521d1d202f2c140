/** The cautions that follow from a season's kind, its calendar and its latest signed board. */

import { allReleased, graceEnds, lastRound, owedFrom, roundOf } from "../../protocol/calendar.ts";
import { isFinal } from "../../protocol/rounds.ts";
import { isBoardStale, type Season } from "../../protocol/state.ts";
import { showDuration, showTime } from "../../protocol/values.ts";
import type { Caution } from "../verification.ts";
import { DAY } from "./bar-rate.ts";
import type { Head } from "./head.ts";
import { caution, listed } from "./words.ts";

/** Longer than any run of market holidays. */
const OVERDUE_AFTER = 7 * DAY;
/** However seldom the rules promise a board, a round that can be scored waits no longer for one. */
const LONGEST_SILENCE = 92 * DAY;

export function* historyCautions(head: Head, season: Season, now: number): Generator<Caution> {
  const { name, record, rules, board } = season;
  const signed = board ? [board.record] : [];
  if (rules.kind === "held-out") {
    const says = `Season ${name} is on past data, which the operator knew, and which an entrant or a model may have seen.`;
    yield caution("held-out", season, [record], says);
  } else if (season.seats) {
    const [due] = duties(head, season).sort(([one], [other]) => one - other);
    if (due && due[0] + OVERDUE_AFTER <= now) {
      const says = `Season ${name} has ${due[1]}. That was due on ${showTime(due[0])}. A track record that stops at its best looks like this.`;
      yield caution("overdue", season, signed, says);
    }
  }
  if (isBoardStale(season)) {
    const says = `The board of season ${name} is out of date: a correction or ruling has come since record ${signed} signed it. The operator has yet to sign a new one.`;
    yield caution("stale-board", season, signed, says);
  }
  // The operator chooses when grace begins, by releasing prices. So it can catch a rival asleep.
  const rows = (rules.reveal.grace < DAY && board?.board?.rows) || [];
  const late = rows.filter(({ gates }) => gates.some(({ reason }) => reason === "reveal-withheld"));
  if (late.length) {
    const says = `The rules of season ${name} flatter the rivals of ${listed(late.map((row) => row.entry))}, who had a grace of only ${showDuration(rules.reveal.grace)} for reveals, and was disqualified for missing it.`;
    yield caution("flattering-rules", season, [record], says);
  }
}

/** What a forward season still lacks, each with the time at which it falls due. */
function duties({ state, time }: Head, season: Season): [number, string][] {
  const { rules, released } = season;
  const { through_round: scored = 0, final = false } = season.board?.board ?? {};
  const owed = (round: number) => owedFrom(season, Math.min(round, lastRound(season))) ?? Infinity;
  const found: [number, string][] = [];
  if (scored < released) {
    const due = Math.min(owed(scored + (rules.board_every ?? 1)), owed(scored + 1) + LONGEST_SILENCE);
    found.push([due, `no board that scores round ${scored + 1}`]);
  }
  if (!allReleased(season)) {
    found.push([roundOf(rules, released + 1).end, `no prices from round ${released + 1} on`]);
  } else if (!final) {
    const ended = isFinal(season, state.entries(season), time) ? time : Infinity;
    found.push([Math.min(graceEnds(season) ?? Infinity, ended), "no final board"]);
  }
  return found;
}
