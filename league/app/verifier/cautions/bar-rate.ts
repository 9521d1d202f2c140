/** How many bars make a year, from their times. */

import Big from "big.js";

export const DAY = 86_400;
export const YEAR = 365.25 * DAY;
/** Over less time, one holiday distorts a count of bars. */
export const SETTLED = 60 * DAY;

export const TRADING_DAYS = 252;
/** Bars a year that differ by this share are one convention or another, such as 252 and 260. */
const SAME_RATE = 0.05;
/** By which a run of bars may take longer than its calendar says. */
const HOLIDAYS = 10 * DAY;
/** Bars, before a typical step says what they are. */
const TELLING = 10;
/** The least and most days in a typical step, and the bars a year. */
const CALENDARS = [
  [6, 8, 52],
  [13, 15, 26],
  [27, 33, 12],
  [86, 95, 4],
  [360, 371, 1],
] as const;

/** The bars a year that these times show. It is `claimed` if that is a fair way to count them. */
export function shownRate(times: number[], claimed: number): number {
  const steps = times.slice(1).map((time, at) => time - (times[at] ?? 0));
  if (!steps.length) return claimed;
  const span = steps.reduce((sum, step) => sum + step);
  const typical = ascending(steps)[(steps.length - 1) >> 1] ?? 0;
  const counted = (steps.length * YEAR) / span;
  const calendar = calendarRate(times, typical);
  const expected = (steps.length * YEAR) / calendar;
  // Over a few bars a holiday would distort the count. Over many, the count exposes an irregular calendar.
  const isFew = times.length < 4 * TELLING || span < SETTLED;
  const isRegular =
    calendar &&
    (isFew || (0.8 < counted / calendar && counted / calendar < 1.2)) &&
    Math.abs(span - expected) <= SAME_RATE * expected + HOLIDAYS;
  const usual = isRegular ? calendar : Big(counted.toPrecision(100)).prec(3, Big.roundHalfEven).toNumber();
  const fair = [usual, counted];
  // Over Christmas or Easter, most steps between a few daily bars can be longer than a day.
  if (times.length <= TELLING && 0.9 * DAY < typical && typical < 6 * DAY) fair.push(TRADING_DAYS);
  return fair.some((rate) => Math.abs(claimed / rate - 1) <= SAME_RATE) ? claimed : usual;
}

/** It is 0 for bars of no usual length. */
function calendarRate(times: number[], typical: number): number {
  // Only with very few bars can a weekend be the typical step of daily ones.
  if (typical > (times.length < 4 ? 4 : 1.1) * DAY) {
    return CALENDARS.find(([least, most]) => least * DAY <= typical && typical <= most * DAY)?.[2] ?? 0;
  }
  const bars = new Map<number, number>();
  for (const day of times.map((time) => Math.floor(time / DAY))) bars.set(day, (bars.get(day) ?? 0) + 1);
  const openDays = new Set([...bars.keys()].map((day) => day % 7)).size === 7 ? 365 : TRADING_DAYS;
  // The first and last days may be cut short, and so may a market's Sunday.
  return openDays * (typical > 0.9 * DAY ? 1 : (ascending(bars.values())[bars.size >> 1] ?? 0));
}

function ascending(numbers: Iterable<number>): Float64Array {
  return Float64Array.from(numbers).sort();
}
