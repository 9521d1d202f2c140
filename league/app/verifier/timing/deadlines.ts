/**
 * Which records must be shown to precede which round. It is noted during a replay, and believes no anchor.
 *
 * A record that was placed late under a false time passes the rules. But it cannot get under an anchor made
 * before it, so its index is what counts.
 */

import type { LogRecord } from "../../ledger/records.ts";
import { allReleased, graceEnds, nextOpenRound, roundOf } from "../../protocol/calendar.ts";
import type { Act } from "../../protocol/rules/rulings.ts";
import type { Rules } from "../../protocol/season.ts";
import type { Season, State } from "../../protocol/state.ts";

/** A round needs this record to have existed by that instant. */
export interface Due {
  round: number;
  record: number;
  before: number;
}

export interface SeasonMarks {
  /** By round, the last record that bears on it. With drift and repeats, it bears on all later rounds too. */
  last: Map<number, number>;
  /** New times must be fixed before the old ones passed, or they may have been chosen with hindsight. */
  amendments: Due[];
  /** These two are as they stood before the ruling at hand. */
  rules: Rules;
  graceUntil: number;
}

/** The fields that are read, each in the kinds of event that have it. The rules have checked them. */
interface Body {
  season: string;
  round: number;
  entrant: string | null;
  compromised_after: number | null;
  ruling: Act;
}

export class Deadlines {
  private readonly seasons = new Map<string, SeasonMarks>();

  of({ name, rules, record }: Season): SeasonMarks {
    const marks = this.seasons.get(name) ?? {
      last: new Map([[1, record]]),
      amendments: [],
      rules,
      graceUntil: 0,
    };
    this.seasons.set(name, marks);
    return marks;
  }

  observe(record: LogRecord, state: State): void {
    const body = record.statement.body as Body;
    switch (record.statement.kind) {
      case "season-opened":
      case "data-committed":
        this.of(state.season(body.season)).last.set(1, record.index);
        break;
      case "decision-committed":
        this.of(state.season(body.season)).last.set(body.round, record.index);
        break;
      case "strategy-committed":
      case "entry-withdrawn":
        this.markNextOpen(state.season(body.season), record);
        break;
      case "key-rotated":
        if (!body.entrant || body.compromised_after === null) break;
        for (const { season } of state.entrant(body.entrant).entries)
          this.markNextOpen(state.season(season), record);
        break;
      case "ruling":
        this.markRuling(state.season(body.season), body.ruling, record);
    }
  }

  /** A held-out season may have no rounds until its data is out, and then everything bears on the first. */
  private markNextOpen(season: Season, { index, time }: LogRecord): void {
    const round = season.rules.rounds.length ? nextOpenRound(season, time) : 1;
    if (round) this.of(season).last.set(round, index);
  }

  private markRuling(season: Season, ruling: Act, record: LogRecord): void {
    if (ruling.act === "amend-rounds") amend(this.of(season), season.rules, ruling.first, record);
    else if (ruling.act === "extend-grace") extend(this.of(season), season, record);
    else if (!["disqualify", "cancel", "publish-key"].includes(ruling.act)) this.markNextOpen(season, record);
  }
}

function amend(marks: SeasonMarks, rules: Rules, round: number, { index: record, time }: LogRecord): void {
  const old = marks.rules.rounds;
  const replaced = old[round - 1];
  const { start } = roundOf(marks.rules, 1);
  marks.rules = rules;
  marks.last.set(round, record);
  if (replaced) marks.amendments.push({ round, record, before: replaced.start });
  // Only a length that was changed before the first start leaves the season its awards.
  if (time < start && (rules.rounds.length !== old.length || rules.rounds.at(-1)?.end !== old.at(-1)?.end)) {
    marks.amendments.push({ round: 1, record, before: start });
  }
}

/** Grace must have been extended before it would have ended, had the last prices come by then. */
function extend(marks: SeasonMarks, season: Season, { index: record, time }: LogRecord): void {
  if (season.rules.kind === "held-out") return;
  const ended = allReleased(season)
    ? season
    : { ...season, released: season.rules.rounds.length, releasedAt: time };
  const before = graceEnds({ ...ended, graceUntil: marks.graceUntil }) ?? 0;
  marks.amendments.push({ round: Math.max(ended.released, 1), record, before });
  marks.graceUntil = season.graceUntil;
}
