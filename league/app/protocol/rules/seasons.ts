/** The operator's events in a season, as far as they change what an entrant may do. */

import * as v from "valibot";
import { Count, decode, Hash } from "../../ledger/codec.ts";
import { checked, Rules } from "../season.ts";
import { refuse, type Season } from "../state.ts";
import { type Rule, rule, type Turn } from "../turn.ts";
import { Name } from "../values.ts";

export const SeasonOpened = v.object({ season: Name, rules: Hash });

export const seasonOpened = rule("operator", SeasonOpened, ({ state, rules: blob }, event) => {
  const name = event.season;
  const rules = checked(decode(Rules, blob ?? refuse("Its rules are missing.")));
  if (state.get("season", name) || rules.name !== name)
    refuse(`Season ${name} cannot be opened under that name.`);
  state.set("league", [], { ...state.league, seasons: [...state.league.seasons, name] });
  state.putSeason({
    name,
    rules,
    entries: 0,
    hasData: false,
    released: 0,
    releasedAt: 0,
    cancelled: false,
    retired: new Map(),
    admitted: [],
    graceUntil: 0,
    board: null,
    isBoardStale: false,
    opened: 0,
  });
  return undefined;
});

/** An event that changes only its season. */
export function seasonRule<T extends { season: string }>(
  shape: v.GenericSchema<unknown, T>,
  changes: (event: T, turn: Turn, season: Season) => Partial<Season>,
): Rule {
  return rule("operator", shape, (turn, event) => {
    const season = turn.state.season(event.season);
    turn.state.putSeason({ ...season, ...changes(event, turn, season) });
    return undefined;
  });
}

const InSeason = v.object({ season: Name });

export const dataCommitted = seasonRule(InSeason, () => ({ hasData: true }));

export const dataRevealed = seasonRule(v.object({ season: Name, last: Count }), ({ last }, { time }) => ({
  released: last,
  releasedAt: time,
}));

export const dataCorrected = seasonRule(InSeason, () => ({ isBoardStale: true }));

export const boardPublished = seasonRule(v.object({ season: Name, board: Hash }), ({ board }, { index }) => ({
  board: { record: index, digest: board },
  isBoardStale: false,
}));
