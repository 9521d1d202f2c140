/** The rules for opening a season, whose terms are fixed before anyone enters it, and for settling it. */

import { exact, Hash } from "../../ledger/codec.ts";
import { Corrupt } from "../../ledger/errors.ts";
import { entriesClose, isSettled, roundOf } from "../calendar.ts";
import { findMisfit, Rules } from "../season.ts";
import { refuse, type Season } from "../state.ts";
import { readBlobAs, rule, seasonRule } from "../turn.ts";
import { Name } from "../values.ts";

export const seasonOpened = rule("operator", exact({ season: Name, rules: Hash }), (turn, event) => {
  const { state, index, time, hash = refuse("It has no place in the log.") } = turn;
  const rules = readBlobAs(Rules, turn, "rules");
  const { name, rounds, round_keys } = rules;
  const misfit = findMisfit(rules);
  if (misfit) throw new Corrupt(`season ${name} is not valid, because ${misfit}`);
  if (name !== event.season) refuse(`Its rules are for season ${name}.`);
  if (state.get("season", name)) refuse(`The league has a season ${name} already.`);
  if (round_keys && round_keys.length !== rounds.length) refuse("A private season has a key for each round.");
  if (time >= entriesClose(rules) || (rules.kind === "forward" && time >= roundOf(rules, 1).deadline)) {
    refuse(`Season ${name} opens after its first deadline.`);
  }
  state.set("league", [], { ...state.league, seasons: [...state.league.seasons, name] });
  state.putSeason({
    name,
    record: index,
    seed: hash,
    rules,
    seats: 0,
    entries: 0,
    hasSealedEntry: false,
    data: null,
    released: 0,
    releasedAt: 0,
    sideRecord: null,
    cancelled: false,
    lengthChanged: false,
    retired: new Map(),
    lastPrices: new Map(),
    added: new Map(),
    renamed: [],
    admitted: [],
    graceUntil: 0,
    board: null,
    restates: null,
    finalSince: null,
    settled: null,
    publishedKey: null,
  });
  return undefined;
});

export const seasonSettled = seasonRule(exact({ season: Name }), ({ reader, index, time }, _, season) => {
  if (reader && !isSettled(season, time))
    refuse(`No final board of ${season.name} has stood for long enough.`);
  if (season.settled !== null)
    refuse(`Record ${season.settled} says already that ${season.name} is settled.`);
  return { settled: index };
});

export function checkUnsettled(season: Season, time: number): void {
  if (isSettled(season, time)) refuse(`Season ${season.name} is settled, and takes no correction or ruling.`);
}

/** History is restated, never rewritten: the next board names the one that it replaces. */
export function restated({ board }: Season): Partial<Season> {
  return { restates: board?.digest ?? null, finalSince: null };
}
