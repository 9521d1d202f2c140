/** One download of prices, how rounds are cut from it, and the bars that the scorer is given of it. */

import * as v from "valibot";
import { exact, within } from "../ledger/codec.ts";
import type { Bars, Table } from "../scoring/inputs.ts";
import { countWhile } from "./calendar.ts";
import { MAX_ROUNDS, MAX_TIME } from "./limits.ts";
import type { Round, Rules } from "./season.ts";
import { type Release, refuse } from "./state.ts";
import { Asset, Decimal, NotNegative, Positive } from "./values.ts";

/** As the nearest floats, with NaN for null. */
function rowOf(cell: v.GenericSchema<string>) {
  return v.pipe(
    v.array(v.nullable(cell)),
    v.transform((cells): Float64Array => Float64Array.from(cells, (text) => Number(text ?? Number.NaN))),
  );
}

function columnOf(cell: v.GenericSchema<string>) {
  return v.optional(v.array(rowOf(cell)));
}

export const Prices = v.pipe(
  exact({
    assets: v.array(Asset),
    times: v.pipe(v.array(within(1, MAX_TIME)), v.minLength(1)),
    close: v.array(rowOf(Positive)),
    before: rowOf(Positive),
    columns: exact({
      open: columnOf(Positive),
      high: columnOf(NotNegative),
      low: columnOf(NotNegative),
      volume: columnOf(NotNegative),
      spread: columnOf(NotNegative),
      carry: columnOf(Decimal),
    }),
  }),
  v.check(({ assets, times, close, before, columns }) => {
    const isRow = (row: Float64Array) => row.length === assets.length;
    const isTable = (rows?: Table) => !rows || (rows.length === times.length && rows.every(isRow));
    return (
      [close, ...Object.values(columns)].every(isTable) &&
      isRow(before) &&
      times.every((time, row) => time > (times[row - 1] ?? 0)) &&
      close.every((row) => row.some(Boolean))
    );
  }),
);
export type Prices = v.InferOutput<typeof Prices>;

/** About how much memory they take. */
export function bytesIn({ assets, times, columns }: Prices): number {
  return times.length * (1 + Object.keys(columns).length) * (8 * assets.length + 200);
}

export function lastTime({ prices, end }: Release): number {
  return prices.times[end] ?? 0;
}

/** The first and the last row of each round. A boundary on a holiday moves to the next bar. */
export function cut({ times }: Prices, rounds: Round[]): { start: number; end: number }[] {
  const rowAt = (time: number) => countWhile(times.length, (count) => (times[count - 1] ?? 0) < time);
  const spans = rounds.map(({ start, end }) => ({ start: rowAt(start), end: rowAt(end) }));
  return spans.at(-1)?.end === times.length ? refuse("Its prices stop before its last round ends.") : spans;
}

/** The rounds of held-out prices that have no schedule. */
export function roundsOf({ times }: Prices, { warmup, history = 0, lag, every }: Rules["code"]): Round[] {
  const rounds: Round[] = [];
  for (let row = Math.max(warmup - 1, history - 1, 0) + lag; row < times.length - 1; row += every) {
    const start = times[row] ?? 0;
    rounds.push({ deadline: start - 1, start, end: times[Math.min(row + every, times.length - 1)] ?? 0 });
  }
  if (!rounds.length || rounds.length > MAX_ROUNDS) refuse("Its prices give no rounds, or too many.");
  return rounds;
}

/** A release's rows from `start` to `end`. Assets that were added after it have only gaps. */
export function barsOf({ record, prices, start, end, retired }: Release, assets: number): Bars {
  const { times, close, columns } = prices;
  const widened = (row: Float64Array) =>
    row.length === assets ? row : new Float64Array(assets).map((_, place) => row[place] ?? Number.NaN);
  const part = (rows: Table) => rows.slice(start, end + 1).map(widened);
  const lastBefore = (place: number) => {
    for (let row = start - 1; row >= 0; row--) {
      const price = close[row]?.[place];
      if (price) return price;
    }
    return prices.before[place] ?? Number.NaN;
  };
  const { open, spread, carry } = columns;
  return {
    id: [record, start, end, assets, retired].join("/"),
    times: times.slice(start, end + 1),
    close: part(close),
    before: widened(
      prices.before.map((_, place) => (close[start]?.[place] ? Number.NaN : lastBefore(place))),
    ),
    columns: { open: open && part(open), spread: spread && part(spread), carry: carry && part(carry) },
    retired,
  };
}
