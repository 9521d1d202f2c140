/** What a holder gets for a retired asset whose prices have stopped: a return on the first bar without one. */

import type { Bars } from "../scoring/inputs.ts";
import type { Season } from "./state.ts";

export function withLastPrices({ lastPrices, retired }: Season, rounds: Bars[]): Bars[] {
  const changed = [...rounds];
  for (const [place, price] of lastPrices) {
    const stop = findStop(rounds.slice(0, (retired.get(place) ?? 1) - 1), place);
    const bars = stop && changed[stop.at];
    if (!bars) continue;
    const move = Number(price) / stop.last - 1;
    const carry = (bars.columns.carry ?? bars.close.map((row) => row.map(() => Number.NaN))).map((row, at) =>
      at === stop.row ? row.with(place, (row[place] || 0) + move) : row,
    );
    changed[stop.at] = {
      ...bars,
      id: `${bars.id}/${place}=${move}`,
      columns: { ...bars.columns, carry },
      retired: bars.retired.filter((each) => each !== place),
    };
  }
  return changed;
}

/** The first bar after an asset's last price, as a place among the rounds and a row. */
function findStop(rounds: Bars[], place: number): { at: number; row: number; last: number } | null {
  const at = rounds.findLastIndex(
    ({ close, retired }) => !retired.includes(place) && close.some((row) => row[place]),
  );
  const close = rounds[at]?.close ?? [];
  const row = close.findLastIndex((cells) => cells[place]);
  const last = close[row]?.[place];
  if (!last) return null;
  if (row + 1 < close.length) return { at, row: row + 1, last };
  // A vendor may drop a delisted asset's whole history, so that the next round lacks even its start.
  const next = rounds.findIndex(({ times }, each) => each > at && times.length > 1);
  return next < 0 ? null : { at: next, row: 1, last };
}
