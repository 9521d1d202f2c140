/** Names, text, numbers and times, as the log holds them and as messages show them. */

import Big from "big.js";
import * as v from "valibot";
import { bytesOf, within } from "../ledger/codec.ts";
import { MAX_ROUNDS } from "./limits.ts";

const POSITIVE = "(?:[1-9][0-9]{0,29}(?:\\.[0-9]{0,39}[1-9])?|0\\.[0-9]{0,39}[1-9])";

export function matching(pattern: RegExp) {
  return v.custom<string>((value) => typeof value === "string" && pattern.test(value));
}

/** It has from `least` to `most` code points, and no control character. */
function textOf(least: number, most: number) {
  return matching(new RegExp(`^\\P{Cc}{${least},${most}}$`, "u"));
}

export const NAME_RULE =
  "Use up to 64 letters A to Z, digits, dots, hyphens or underscores, starting with a letter or digit.";
export const Name = matching(/^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/);
export const Text = textOf(0, 2_000);
export const Reason = textOf(1, 2_000);
export const Asset = textOf(1, 64);
export const Nonce = bytesOf(24);
export const RoundNumber = within(1, MAX_ROUNDS);
export const Positive = matching(new RegExp(`^${POSITIVE}$`));
export const NotNegative = matching(new RegExp(`^(?:0|${POSITIVE})$`));
export const Decimal = matching(new RegExp(`^(?:0|-?${POSITIVE})$`));

export function decimalWithin(least: string, most: string) {
  return v.custom<string>((value) => v.is(Decimal, value) && Big(value).gte(least) && Big(value).lte(most));
}

/** In the reader's own time zone, unless another is given. */
export function showTime(time: number, timeZone?: string): string {
  const date = new Date(time * 1000);
  return date.toLocaleString("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: date.getUTCSeconds() ? "2-digit" : undefined,
    timeZoneName: "short",
    timeZone,
  });
}

export function showCount(count: number): string {
  return count.toLocaleString("en-GB");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${showCount(count)} ${count === 1 ? one : many}`;
}

/** Cut down to its two largest units, so that it never promises more time than there is. */
export function showDuration(seconds: number): string {
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), "day"],
    [Math.floor(seconds / 3_600) % 24, "hour"],
    [Math.floor(seconds / 60) % 60, "minute"],
    [Math.floor(seconds) % 60, "second"],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  const shown = first < 0 ? [] : parts.slice(first, first + 2).filter(([count]) => count > 0);
  return shown.map(([count, unit]) => counted(count, unit)).join(" ") || "0 seconds";
}
