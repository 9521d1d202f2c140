/** From a table of prices to what a book needs to know of each bar. Every array has a cell for each asset. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { clip } from "./exact.ts";
import type { Bars, Terms } from "./inputs.ts";

/** A bar's return is capped here, so that no power of it overflows. */
export const MAX_RETURN = 1e6;
export const BPS = 1e-4;

/** The market at one instant. */
export interface Quote {
  /** NaN where an order cannot fill. */
  prices: Float64Array;
  /** The fee and half the spread, as a share of the value traded. */
  charges: Float64Array;
}

export interface Move {
  /** From close to close, with carry. */
  returns: Float64Array;
  /** The part of that before orders fill, if they fill at the open. */
  overnight: Float64Array | null;
  /** The part after they fill. */
  session: Float64Array;
  fill: Quote;
  close: Quote;
  retired: number[];
}

export function cashReturn(terms: Terms): number {
  return terms.cashRate / terms.periodsPerYear;
}

/** The bars after row 0, laid out for that many assets. */
export function* moves(bars: Bars, terms: Terms, assets: number): Generator<Move> {
  const each = (cell: (asset: number) => number) => new Float64Array(assets).map((_, asset) => cell(asset));
  const { open, spread, carry } = bars.columns;
  const waits = terms.gaps === "wait";
  const retired = bars.retired.filter((asset) => asset < assets);
  const marked = marks(bars, assets);
  const closing = (row: number): Quote => ({
    prices: waits ? each((asset) => real(bars.close[row]![asset])) : marked[row]!,
    charges: each((asset) => charge(spread?.[row]?.[asset] ?? NaN, terms)),
  });

  let last = closing(0);
  for (let row = 1; row < marked.length; row++) {
    const [start, end, close] = [marked[row - 1]!, marked[row]!, closing(row)];
    const carried = each((asset) => clip(carry?.[row]?.[asset] || 0, -1, MAX_RETURN));
    const returns = each((asset) => change(start[asset]!, end[asset]!, carried[asset]!));
    let [overnight, session, fill]: [Float64Array | null, Float64Array, Quote] = [null, returns, last];
    if (terms.fill === "open" && open) {
      const opens = each((asset) => (real(bars.close[row]![asset]) ? real(open[row]![asset]) : NaN));
      const prices = each((asset) => opens[asset] || start[asset]!);
      overnight = each((asset) => change(start[asset]!, prices[asset]!, carried[asset]!));
      session = each((asset) => change(prices[asset]!, end[asset]!));
      fill = { prices: waits ? opens : prices, charges: close.charges };
    }
    if (retired.length) {
      fill = { prices: fill.prices.slice(), charges: fill.charges };
      for (const asset of retired) fill.prices[asset] = NaN;
    }
    yield { returns, overnight, session, fill, close, retired };
    last = close;
  }
}

/** The last real price at each row, or NaN before an asset has one. */
export function marks(bars: Bars, assets: number): Float64Array[] {
  let latest = new Float64Array(assets).map((_, asset) => real(bars.before[asset]));
  return bars.close.map((row) => {
    latest = latest.map((price, asset) => real(row[asset]) || price);
    return latest;
  });
}

/** The simple return, which is just the carry where either price is unknown. */
export function change(start: number, end: number, carry = 0): number {
  return clip((end / start - 1 || 0) + carry, -1, MAX_RETURN);
}

function charge(spread: number, terms: Terms): number {
  return (terms.feeBps + (spread >= 0 ? Math.min(spread, 2 / BPS) : terms.spreadBps) / 2) * BPS;
}

/** A download has no cell for an asset that was added after it. */
function real(price = NaN): number {
  return price > 0 && price < Infinity ? price : NaN;
}
