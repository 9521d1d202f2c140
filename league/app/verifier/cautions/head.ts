/** The league after its last record, which is what every caution is about. */

import type { SignedBoard } from "../../protocol/boards.ts";
import { keysLacking } from "../../protocol/claims.ts";
import { seasonInput } from "../../protocol/projection.ts";
import type { Reader } from "../../protocol/reader.ts";
import type { Season, State } from "../../protocol/state.ts";
import type { SeasonInput } from "../../scoring/inputs.ts";
import type { Replayed } from "../replayed.ts";

export class Head {
  readonly state: State;
  readonly reader: Reader;
  readonly seasons: Season[];
  readonly time: number;

  constructor(
    { state, reader, log }: Replayed,
    private steps: number,
  ) {
    this.state = state;
    this.reader = reader;
    this.seasons = state.seasons;
    this.time = log.time;
  }

  /** Whether this much more work may be done. A check that is cut short must raise its caution. */
  affords(steps: number): boolean {
    this.steps -= steps;
    return this.steps >= 0;
  }

  keysLacking(season: Season, { through_round, rows }: SignedBoard): Map<string, number> {
    return keysLacking(this.state, this.reader, season, { through: through_round, rows: rows.length });
  }

  /** What the scorer would be given now, for the rounds and the entries of this board. */
  inputOf(season: Season, { through_round, rows, final }: SignedBoard): SeasonInput {
    const given = seasonInput(this.state, this.reader, season, this.time);
    const entries = given.entries
      .slice(0, rows.length)
      .map((entry) => ({ ...entry, unknown: entry.unknown.filter((round) => round <= through_round) }));
    return { ...given, rounds: given.rounds.slice(0, through_round), entries, final };
  }
}
