import * as v from "valibot";

export const NAME_RULE =
  "Use up to 64 letters A to Z, digits, dots, hyphens or underscores, starting with a letter or digit.";
export const Name = v.pipe(v.string(), v.regex(/^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/));
export const Decimal = v.pipe(v.string(), v.regex(/^-?[0-9]{1,30}(\.[0-9]{1,40})?$/));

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

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-GB")} ${count === 1 ? one : many}`;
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
