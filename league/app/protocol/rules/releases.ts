/** The rules that forward prices obey: they come from one download, join earlier ones, and are not from the future. */

import { roundOf } from "../calendar.ts";
import { cut, lastTime, type Prices } from "../prices.ts";
import type { Rules } from "../season.ts";
import { type Release, refuse, type Season } from "../state.ts";
import type { Turn } from "../turn.ts";

/** One for each round from `first` to `last`. */
export function releasesOf(
  turn: Turn,
  season: Season,
  prices: Prices,
  first: number,
  last: number,
): Release[] {
  const { rules, renamed } = season;
  if (renamed.some(({ round }) => first < round && round <= last)) {
    refuse("It holds rounds from before and after an asset took a new name.");
  }
  const namesThen = renamed.reduceRight(
    (names, { place, round, before }) => (first < round ? names.with(place, before) : names),
    rules.assets,
  );
  checkColumns(prices, rules, namesThen);
  if ((prices.times.at(-1) ?? 0) > turn.time) refuse("Its last bar is later than the record.");
  roundOf(rules, last);
  const spans = cut(prices, rules.rounds.slice(first - 1, last));
  if (spans.at(-1)?.end !== prices.times.length - 1)
    refuse(`It goes on past the bar that ends round ${last}.`);
  const previous = turn.state.get("release", season.name, first - 1);
  const misjoin = previous && findMisjoin(season, first, prices, spans[0]?.start ?? 0, previous);
  if (misjoin) refuse(misjoin);
  let stale = Array.from(prices.close[spans[0]?.start ?? 0] ?? [], (price, place) =>
    price ? 0 : previous?.stale[place] || 1,
  );
  turn.reader?.hold(16 * stale.length * spans.length);
  return spans.map(({ start, end }, at) => {
    const round = first + at;
    const rows = prices.close.slice(start, end + 1);
    for (const row of rows.slice(1)) {
      stale = stale.map((count, place) => (row[place] ? 0 : count + 1));
      const halted = stale.findIndex(
        (count, place) => count > (rules.max_gap ?? Infinity) && !mayLackPrices(season, place, round),
      );
      if (halted >= 0) refuse(`${rules.assets[halted]} has had no price for longer than the season allows.`);
    }
    stale = stale.map((count, place) => (isNotAddedYet(season, place, round) ? Math.min(count, 1) : count));
    for (const [place, named] of season.retired) {
      if (stale[place] && round < named) checkLastPrice(season, place);
    }
    // A retirement erases no return: before the round that it named, it waits for the prices to stop.
    const isRetired = (place: number) =>
      season.retired.has(place) &&
      (round >= (season.retired.get(place) ?? 0) || !rows.some((row) => row[place]));
    const retired = [...stale.keys()].filter(
      (place) => isRetired(place) || isNotAddedYet(season, place, round),
    );
    return { record: turn.index, prices, start, end, stale, retired };
  });
}

export function checkColumns(prices: Prices, rules: Rules, assets = rules.assets): void {
  if (prices.assets.length !== assets.length || assets.some((asset, at) => asset !== prices.assets[at])) {
    refuse(`Its prices do not have the assets of season ${rules.name}, in their order.`);
  }
  if (rules.fill === "open" && !prices.columns.open)
    refuse("Its prices have no opens, and orders fill at them.");
}

/** For a retired asset whose prices have stopped. */
export function checkLastPrice({ rules, lastPrices }: Season, place: number): void {
  if (rules.version > 1 && !lastPrices.has(place)) {
    refuse(`The prices of ${rules.assets[place]} have stopped, and its retirement states no last price.`);
  }
}

/** Why a round's prices do not start where the round before it ended, if they do not. */
export function findMisjoin(season: Season, round: number, prices: Prices, start: number, previous: Release) {
  if (prices.times[0] !== lastTime(previous)) {
    return `Round ${round} does not start with the bar on which round ${round - 1} ends.`;
  }
  const moved = prices.assets.find(
    (_, place) =>
      place < previous.stale.length &&
      !previous.stale[place] === !prices.close[start]?.[place] &&
      !mayLackPrices(season, place, round - 1),
  );
  return moved === undefined ? null : `${moved} has a gap on only one side of the start of round ${round}.`;
}

function mayLackPrices(season: Season, place: number, round: number): boolean {
  return season.retired.has(place) || isNotAddedYet(season, place, round);
}

function isNotAddedYet({ added }: Season, place: number, round: number): boolean {
  return round < (added.get(place) ?? 0);
}
