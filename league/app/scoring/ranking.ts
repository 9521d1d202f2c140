/** Positions, from signed figures alone. */
// biome-ignore-all lint/style/noNonNullAssertion: every index is within its array.

import { FIGURE_SCALE, type Row } from "./board.ts";

type Order<T> = (one: T, other: T) => number;

/** For each item, how many come before its group of equals, and how many up to that group's end. */
export function tiesOf<T>(items: T[], order: Order<T>): { below: number; through: number }[] {
  const sorted = [...items.keys()].sort((one, other) => order(items[one]!, items[other]!));
  let tie = { below: 0, through: 0 };
  const ties = items.map(() => tie);
  sorted.forEach((index, place) => {
    if (place && order(items[sorted[place - 1]!]!, items[index]!)) tie = { below: place, through: place };
    tie.through++;
    ties[index] = tie;
  });
  return ties;
}

/** Gives these rows their positions. The M6 rank key depends on who is placed, so it is filled in here. */
export function place(rows: Row[], rank: string): void {
  const ties = rank === "m6_rank" ? tiesByM6(rows) : tiesByFigure(rows, rank);
  rows.forEach((row, index) => {
    row.position = ties[index]!.below + 1;
  });
}

function tiesByFigure(rows: Row[], rank: string) {
  const keys = rows.map(({ verdict, figures }) => ({
    group: verdict === "eligible" ? 0 : 1,
    key: figures.get(rank) ?? -Infinity,
    mean: figures.get("mean_return") ?? 0,
  }));
  return tiesOf(
    keys,
    (one, other) =>
      one.group - other.group || ascending(other.key, one.key) || ascending(other.mean, one.mean),
  );
}

/** The key is the mean of the rank by IR and the rank by RPS. Ties take their mean rank. */
function tiesByM6(rows: Row[]) {
  const doubledRanks = (keys: (bigint | number)[]) =>
    tiesOf(keys, ascending).map(({ below, through }) => below + 1 + through);
  const byIr = doubledRanks(rows.map((row) => -(row.figures.get("m6_ir") ?? -Infinity)));
  const byRps = doubledRanks(rows.map((row) => row.figures.get("rps") ?? 0));
  const keys = rows.map((row, index) => {
    const key = BigInt(byIr[index]! + byRps[index]!) * BigInt(FIGURE_SCALE / 4);
    row.figures.set("m6_rank", key);
    return key;
  });
  return tiesOf(keys, ascending);
}

/** By position and then name. Rows without a position come last. */
export function boardOrder(one: Row, other: Row): number {
  return (
    ascending(one.position ?? Infinity, other.position ?? Infinity) || byCodePoint(one.entry, other.entry)
  );
}

function ascending(one: bigint | number, other: bigint | number): number {
  return one < other ? -1 : one > other ? 1 : 0;
}

/** `<` compares UTF-16 units, whose order differs beyond U+FFFF. */
function byCodePoint(one: string, other: string): number {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  return (one.codePointAt(at) ?? -1) - (other.codePointAt(at) ?? -1);
}
