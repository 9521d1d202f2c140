/** The rules for an operator's rulings. None reaches back into a round whose deadline has passed. */

import * as v from "valibot";
import { exact, Hash, Time } from "../../ledger/codec.ts";
import { allReleased, isTooLate, nextOpenRound, roundOf } from "../calendar.ts";
import { MAX_TIME } from "../limits.ts";
import { findMisfit, fitsVersion, isPrivate, Round, type Rules } from "../season.ts";
import { refuse, type Season } from "../state.ts";
import { seasonRule, type Turn } from "../turn.ts";
import { Asset, Name, NotNegative, Reason, RoundNumber } from "../values.ts";
import { ViewKey } from "../view-keys.ts";
import { checkLastPrice } from "./releases.ts";
import { admit, extendGrace, handOver, reinstate } from "./remedies.ts";
import { checkUnsettled, restated } from "./seasons.ts";

export const Act = v.union([
  exact({ act: v.literal("disqualify"), entry: Name }),
  exact({ act: v.literal("cancel") }),
  exact({ act: v.literal("add-asset"), asset: Asset }),
  exact({ act: v.literal("rename-asset"), asset: Asset, to: Asset }),
  exact({ act: v.literal("retire-asset"), asset: Asset, price: v.optional(v.nullable(NotNegative)) }),
  exact({ act: v.literal("amend-rounds"), first: RoundNumber, rounds: v.array(Round) }),
  exact({ act: v.literal("admit"), entrant: Name }),
  exact({ act: v.literal("reinstate"), entry: Name }),
  exact({ act: v.literal("extend-grace"), until: Time }),
  exact({ act: v.literal("hand-over"), entry: Name, to: Name }),
  exact({ act: v.literal("publish-key"), through: RoundNumber, secret: Hash }),
]);
export type Act = v.InferOutput<typeof Act>;
type Named<T> = Extract<Act, { act: T }>;

export const Ruling = exact({ season: Name, ruling: Act, reason: Reason });
const REMEDIES = ["admit", "reinstate", "extend-grace", "hand-over"];

export const ruling = seasonRule(Ruling, (turn, { ruling: act }, season) => {
  // It changes no result. So it restates no board, and may come after the season is settled.
  if (act.act === "publish-key") return publishKey(turn, act, season);
  checkUnsettled(season, turn.time);
  const isFirstVersion = season.rules.version === 1;
  if (isFirstVersion && REMEDIES.includes(act.act)) refuse("This ruling needs rules 2.");
  return {
    ...(isFirstVersion && act.act !== "disqualify" ? {} : restated(season)),
    ...apply(turn, act, season),
  };
});

function apply(turn: Turn, act: Exclude<Act, Named<"publish-key">>, season: Season): Partial<Season> {
  const { rules } = season;
  const firstOpen = nextOpenRound(season, turn.time) ?? rules.rounds.length + 1;
  switch (act.act) {
    case "disqualify":
      return disqualify(turn, season, act.entry);
    case "admit":
      return admit(turn, season, act.entrant);
    case "reinstate":
      return reinstate(turn, season, act.entry);
    case "extend-grace":
      return extendGrace(turn, season, act.until);
    case "hand-over":
      return handOver(turn, season, act.entry, act.to);
    case "cancel":
      checkUnfinished(season);
      return { cancelled: true, releasedAt: turn.time };
    case "add-asset": {
      const added = new Map(season.added).set(rules.assets.length, firstOpen);
      return { rules: amended(season, { assets: [...rules.assets, act.asset] }), added };
    }
    case "rename-asset":
      return rename(season, act, firstOpen);
    case "retire-asset":
      return retire(turn, season, act, firstOpen);
    case "amend-rounds":
      return amendRounds(turn, season, act, firstOpen);
  }
}

function publishKey(
  { reader }: Turn,
  { through, secret }: Named<"publish-key">,
  season: Season,
): Partial<Season> {
  const { name, rules, released, publishedKey } = season;
  if (!rules.round_keys) refuse(`Season ${name} is not private, and so has no viewing key.`);
  if (through > released) refuse(`Round ${through} has no prices yet, so its key must stay secret.`);
  if (through <= (publishedKey?.through ?? 0)) refuse(`The key through round ${through} is public already.`);
  if (reader && !new ViewKey(through, secret).fits(rules.round_keys, publishedKey))
    refuse(`This is not the viewing key of ${name}.`);
  return { publishedKey: { through, secret } };
}

function disqualify({ state, index, time }: Turn, season: Season, name: string): Partial<Season> {
  const entry = state.entry({ season: season.name, entry: name });
  if (entry.ruledOut !== null) refuse(`Record ${entry.ruledOut} disqualified ${name} already.`);
  const setsAside = season.rules.version > 1;
  // Its code cannot be revealed while it is set aside, so its grace waits for it.
  const waits =
    setsAside && entry.decides === "code" && entry.revealed === null && !isTooLate(season, time, entry);
  state.putEntry({ ...entry, ruledOut: index, revealUntil: waits ? MAX_TIME : entry.revealUntil });
  return { entries: season.entries - Number(setsAside) };
}

/** The old name stays as an alias. */
function rename(season: Season, { asset, to }: Named<"rename-asset">, round: number): Partial<Season> {
  const { rules } = season;
  const place = placeOf(rules, asset);
  const kept = [...rules.aliases].filter(([alias, named]) => alias !== to || named !== asset);
  const aliases = new Map(kept.map(([alias, named]) => [alias, named === asset ? to : named]));
  return {
    rules: amended(season, { assets: rules.assets.with(place, to), aliases: aliases.set(asset, to) }),
    renamed: rules.version > 1 ? [...season.renamed, { place, round, before: asset }] : [],
  };
}

/** To retire an asset again states or corrects its last price, and changes nothing else. */
function retire({ state }: Turn, season: Season, act: Named<"retire-asset">, round: number): Partial<Season> {
  const { name, rules, released } = season;
  const { asset, price } = act;
  if (!fitsVersion(price, rules))
    refuse("Only a retirement under rules 2 has the key price, and each has it.");
  // Prices may stop in the last round, and a last price may be wrong.
  if (!price) checkUnfinished(season);
  checkForward(season);
  const place = placeOf(rules, asset);
  if (season.retired.has(place) && (!price || price === season.lastPrices.get(place))) {
    refuse(`${asset} is retired already.`);
  }
  const retired = new Map([[place, round], ...season.retired]);
  if (price) return { retired, lastPrices: new Map(season.lastPrices).set(place, price) };
  if (state.get("release", name, released)?.stale[place]) checkLastPrice(season, place);
  return { retired };
}

function amendRounds({ time }: Turn, season: Season, act: Named<"amend-rounds">, firstOpen: number) {
  const old = season.rules;
  const { length } = old.rounds;
  const rounds = [...old.rounds.slice(0, act.first - 1), ...act.rounds];
  if (act.first < firstOpen || act.first > length + 1 || act.rounds.some((round) => round.deadline <= time)) {
    refuse("Only rounds whose deadline is ahead can be amended.");
  }
  if (old.reveal.chain && act.rounds.length && act.first <= length)
    refuse("A timelocked round cannot be moved.");
  if (isPrivate(old) && rounds.length > length) refuse("A private season cannot have more rounds.");
  const rules = amended(season, { rounds });
  // Whoever may choose when to stop, having seen returns, voids a test of fixed length.
  const isOtherLength = rounds.length !== length || rounds.at(-1)?.end !== old.rounds.at(-1)?.end;
  return { rules, lengthChanged: season.lengthChanged || (isOtherLength && time >= roundOf(old, 1).start) };
}

function amended(season: Season, changes: Partial<Rules>): Rules {
  checkUnfinished(season);
  checkForward(season);
  const rules = { ...season.rules, ...changes };
  const misfit = findMisfit(rules);
  return misfit ? refuse(`Season ${season.name} cannot be amended so, because ${misfit}.`) : rules;
}

function checkUnfinished(season: Season): void {
  if (allReleased(season))
    refuse(`Season ${season.name} is over, so its assets and rounds stay as they are.`);
}

function checkForward({ rules }: Season): void {
  if (rules.kind === "held-out") refuse("A held-out season's assets and rounds are fixed with its prices.");
}

function placeOf({ name, assets }: Rules, asset: string): number {
  return assets.includes(asset) ? assets.indexOf(asset) : refuse(`Season ${name} has no asset ${asset}.`);
}
