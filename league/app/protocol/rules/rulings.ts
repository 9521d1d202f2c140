/** What an operator's rulings change for entrants. None reaches back into a round whose deadline has passed. */

import * as v from "valibot";
import { Count, Time } from "../../ledger/codec.ts";
import { allReleased, nextOpenRound } from "../calendar.ts";
import { checked, isPrivate, Round, type Rules } from "../season.ts";
import { type Entry, nameOf, refuse, type Season } from "../state.ts";
import type { Turn } from "../turn.ts";
import { Name } from "../values.ts";
import { seasonRule } from "./seasons.ts";

const Act = v.variant("act", [
  v.object({ act: v.literal("disqualify"), entry: Name }),
  v.object({ act: v.literal("reinstate"), entry: Name }),
  v.object({ act: v.literal("cancel") }),
  v.object({ act: v.literal("add-asset"), asset: v.string() }),
  v.object({ act: v.literal("rename-asset"), asset: v.string(), to: v.string() }),
  v.object({ act: v.literal("retire-asset"), asset: v.string() }),
  v.object({ act: v.literal("amend-rounds"), first: Count, rounds: v.array(Round) }),
  v.object({ act: v.literal("admit"), entrant: Name }),
  v.object({ act: v.literal("extend-grace"), until: Time }),
  v.object({ act: v.literal("hand-over"), entry: Name, to: Name }),
  v.object({ act: v.literal("publish-key"), through: Count }),
]);

export const ruling = seasonRule(v.object({ season: Name, ruling: Act }), (event, turn, season) => {
  const { act } = event.ruling;
  const restates = season.rules.version > 1 ? act !== "publish-key" : act === "disqualify";
  return { isBoardStale: season.isBoardStale || restates, ...apply(event.ruling, turn, season) };
});

function apply(act: v.InferOutput<typeof Act>, turn: Turn, season: Season): Partial<Season> {
  const { state, index, time } = turn;
  const { rules } = season;
  const firstOpen = nextOpenRound(season, time) ?? rules.rounds.length + 1;
  const named = (entry: string) => state.entry({ season: season.name, entry });
  switch (act.act) {
    case "disqualify":
      state.putEntry({ ...named(act.entry), ruledOut: index });
      return { entries: season.entries - (rules.version > 1 ? 1 : 0) };
    case "reinstate":
      state.putEntry({ ...named(act.entry), ruledOut: null });
      return { entries: season.entries + 1 };
    case "cancel":
      return { cancelled: true, releasedAt: time };
    case "add-asset":
      return amended(season, { assets: [...rules.assets, act.asset] });
    case "rename-asset": {
      const renamed = (asset: string) => (asset === act.asset ? act.to : asset);
      const kept = [...rules.aliases].filter(([alias, asset]) => alias !== act.to || asset !== act.asset);
      const aliases = new Map(kept.map(([alias, asset]) => [alias, renamed(asset)]));
      placeOf(rules, act.asset);
      return amended(season, { assets: rules.assets.map(renamed), aliases: aliases.set(act.asset, act.to) });
    }
    case "retire-asset":
      // To retire an asset again only corrects its last price.
      return { retired: new Map([[placeOf(rules, act.asset), firstOpen], ...season.retired]) };
    case "amend-rounds": {
      const { length } = rules.rounds;
      const rounds = [...rules.rounds.slice(0, act.first - 1), ...act.rounds];
      if (
        act.first < firstOpen ||
        act.first > length + 1 ||
        act.rounds.some((round) => round.deadline <= time)
      ) {
        refuse("Only rounds whose deadline is ahead can be amended.");
      }
      if (rules.reveal.chain && act.rounds.length && act.first <= length)
        refuse("A timelocked round cannot be moved.");
      if (isPrivate(rules) && rounds.length > length) refuse("A private season cannot have more rounds.");
      return amended(season, { rounds });
    }
    case "admit":
      return { admitted: [...season.admitted, act.entrant.toLowerCase()] };
    case "extend-grace":
      return { graceUntil: act.until };
    case "hand-over":
      handOver(turn, named(act.entry), act.to);
      return {};
    case "publish-key":
      return { opened: act.through };
  }
}

function amended(season: Season, changes: Partial<Rules>): Partial<Season> {
  if (season.rules.kind === "held-out" || allReleased(season))
    refuse(`Season ${season.name} cannot be amended.`);
  return { rules: checked({ ...season.rules, ...changes }) };
}

function placeOf({ name, assets }: Rules, asset: string): number {
  return assets.includes(asset) ? assets.indexOf(asset) : refuse(`Season ${name} has no such asset.`);
}

function handOver({ state }: Turn, entry: Entry, to: string): void {
  const former = state.entrant(entry.entrant);
  const owner = state.entrant(to);
  const kept = former.entries.filter((each) => each.season !== entry.season || each.entry !== entry.name);
  state.putEntry({ ...entry, entrant: owner.name, handedOver: true });
  state.putEntrant({ ...former, entries: kept });
  state.putEntrant({ ...owner, entries: [...owner.entries, nameOf(entry)] });
}
