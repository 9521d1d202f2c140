/** Reads weights as people type them, or paste them from a spreadsheet. Every result is exact. */

import Big from "big.js";
import { dsvFormat } from "d3-dsv";
import { BadInput } from "../ledger/errors.ts";
import type { Rules } from "../protocol/season.ts";
import { counted } from "../protocol/values.ts";
import { toUnits } from "../protocol/weights.ts";

export const MAX_PASTE_LENGTH = 1_000_000;
/** Beyond these, numbers without a percent sign cannot be fractions, unless the mandate allows such leverage. */
const LARGEST_FRACTION = 3;
const LARGEST_GROSS = 10;
const NUMBER = /^([-+]?)(\d{1,15}(?:[.,]\d{0,30})?|[.,]\d{1,30})(e[-+]?\d{1,2})?(%?)$/i;
const NO_POSITION = /^((usd)?cash|(grand)?totals?|sum)$/;
/** Headings above what is no weight. A broker's position counts shares, and a researcher's is at most 1. */
const AMOUNT = /^(shares|quantity|qty|units|amount|(market|current|position)?value|price|close|score|rank)$/;
const POSITION = /^(position|exposure)s?$/;

const HOW = "Paste two columns: the asset, and its weight.";

export type Units = "percent" | "fraction";

/** The numbers could be fractions or percents. */
export class UnitsNeeded extends BadInput {}

interface Written {
  value: Big;
  hasSign: boolean;
}

function readNumber(text: string): Written | null {
  const plain = text
    .normalize("NFKC")
    .replace(/^\s+|\s+$|\s+(?=%)|\p{Cf}/gu, "")
    .replace(/^[−–]/, "-")
    .replace(/^\((.*?)(%?)\)(%?)$/, "-$1$2$3");
  const [, sign, digits, exponent = "", percent] = NUMBER.exec(plain) ?? [];
  // This is a thousand in some countries, and one in others.
  if (!digits || /^[1-9]\d{0,2},\d{3}$/.test(digits)) return null;
  const size = Big(`${digits.replace(",", ".").replace(/\.$/, "")}${exponent}`);
  return { value: sign === "-" ? size.neg() : size, hasSign: Boolean(percent) };
}

/** A field of the form, which is in percent. Gives null if it holds no number. */
export function readPercent(text: string): bigint | null {
  const written = text.trim() ? readNumber(text) : { value: Big(0) };
  return written && toUnits(written.value.times("0.01"));
}

/** A name without its case, its spaces and its invisible marks. */
export function fold(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/[\s\p{Cf}]/gu, "")
    .toLowerCase();
}

/** Finds an asset's place. An exact name wins, and then one that differs only as `fold` allows. */
function matcher({ assets, aliases }: Rules): (name: string) => number | undefined {
  const exact = new Map(assets.map((asset, place) => [asset, place]));
  for (const [alias, asset] of aliases) exact.set(alias, assets.indexOf(asset));
  const loose = new Map<string, number | undefined>();
  for (const [name, place] of exact) {
    const isShared = loose.has(fold(name)) && loose.get(fold(name)) !== place;
    loose.set(fold(name), isShared ? undefined : place);
  }
  return (name) => exact.get(name) ?? loose.get(fold(name));
}

/** Each line's name and weight. Of the usual separators, the one that brings out the most assets is taken. */
function twoColumns(text: string, isAsset: (cell: string) => boolean): string[][] {
  const bySpace = text.split(/\r\n?|\n/).map((line) => line.trim().split(/\s+(?=[^\s%]+\s?%?$)/));
  const tables = [...["\t", ";", ","].map((each) => dsvFormat(each).parseRows(text)), bySpace].map((raw) => {
    const rows = raw.map((cells) => cells.map((cell) => cell.trim()));
    return { rows, named: rows.filter((cells) => cells.some(isAsset)) };
  });
  const { rows, named } = tables.reduce((best, each) =>
    each.named.length > best.named.length ? each : best,
  );
  const used = [...new Set(named.flatMap((cells) => cells.flatMap((cell, at) => (cell ? [at] : []))))];
  if (!used.length) throw new BadInput(`No asset of this season is named here. ${HOW}`);
  if (used.length > 2) throw new BadInput(`There are ${used.length} columns. ${HOW}`);
  if (used.length < 2) throw new BadInput(`There is no weight here. ${HOW}`);
  const assetsIn = (at: number) => named.filter((cells) => isAsset(cells[at] ?? "")).length;
  used.sort((a, b) => assetsIn(b) - assetsIn(a) || a - b);
  return rows.map((cells) => used.map((at) => cells[at] ?? ""));
}

export function readPasted(
  text: string,
  rules: Rules,
  units?: Units,
): { weights: bigint[]; notes: string[] } {
  if (text.length > MAX_PASTE_LENGTH) throw new BadInput("This is too long to be two columns of weights.");
  const placeOf = matcher(rules);
  const found = new Map<number, Written>();
  const notes: string[] = [];
  let heading = "";
  for (const [at, [name = "", cell]] of twoColumns(text, (each) => placeOf(each) !== undefined).entries()) {
    const place = placeOf(name);
    const written = readNumber(cell || "0");
    const fault = (cause: string) => new BadInput(`Line ${at + 1}: ${cause}`);
    if (place !== undefined) {
      if (!written) throw fault(`${quote(cell)} is not a number. Write one such as 25% or 0.25.`);
      if (found.has(place)) throw fault(`${rules.assets[place]} is given twice. Give each asset once.`);
      found.set(place, written);
    } else if (!(name || cell) || name.startsWith("#")) {
      // A blank line, or a comment.
    } else if (!found.size && !(cell && written)) {
      heading = cell ?? "";
      notes.push(`Took line ${at + 1} as a heading.`);
    } else if (NO_POSITION.test(fold(name))) {
      notes.push(`Left out the line ${quote(name)}. Whatever you do not invest stays in cash.`);
    } else {
      throw fault(`${quote(name)} is not an asset of this season. Start each line with an asset's name.`);
    }
  }
  refuseAmounts([...found.values()], heading);
  const bare = units ?? unitsOf([...found.values()], heading ?? "", rules);
  const weights = rules.assets.map((_, place) => {
    const { value, hasSign } = found.get(place) ?? { value: Big(0), hasSign: false };
    return toUnits(hasSign || bare === "percent" ? value.times("0.01") : value);
  });
  const how = bare === "fraction" ? "as fractions, so 0.25 is 25%" : "in percent";
  return { weights, notes: [`Read ${counted(found.size, "weight")} ${how}.`, ...notes] };
}

/** Twenty shares of one asset and eighty of another would pass for 20% and 80%. */
function refuseAmounts(all: Written[], heading: string): void {
  const label = fold(heading).replace(/\((?!%).*\)$|[._-]/g, "");
  const bare = all.filter(({ hasSign }) => !hasSign);
  if (bare.some(({ value }) => AMOUNT.test(label) || (POSITION.test(label) && value.abs().gt(1)))) {
    throw new BadInput(
      `Numbers under ${quote(heading)} may count shares or money, and a weight is a share of equity. ` +
        "If they are weights, call the column “weight”.",
    );
  }
}

function unitsOf(all: Written[], heading: string, rules: Rules): Units {
  const sizes = all
    .filter(({ hasSign, value }) => !hasSign && !value.eq(0))
    .map(({ value }) => value.abs().toNumber());
  if (!sizes.length) return "percent";
  const largest = Math.max(...sizes);
  const gross = sizes.reduce((total, size) => total + size);
  const isMixed = all.some(({ hasSign }) => hasSign);
  const isTooLarge =
    (largest > LARGEST_FRACTION || gross > LARGEST_GROSS) && gross > 2 * Number(rules.mandate.max_gross);
  if (!isMixed && isTooLarge) return "percent";
  if (!isMixed && largest <= 1 && !/%|percent|pct/i.test(heading)) return "fraction";
  throw new UnitsNeeded("The numbers without a % sign could be percents or fractions. Say which.");
}

function quote(text = ""): string {
  return `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
}
