import type { Season } from "../../protocol/state.ts";
import { counted } from "../../protocol/values.ts";
import type { Caution } from "../verification.ts";

export function caution(
  code: string,
  { name }: Season,
  records: number[],
  says: string,
  entries: string[] = [],
): Caution {
  return { code, season: name, entries, records, says };
}

/** Such as `a, b, c, d, e and 7 others`. */
export function listed(names: string[]): string {
  const shown = names.slice(0, 5).join(", ");
  return names.length > 5 ? `${shown} and ${counted(names.length - 5, "other")}` : shown;
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(2)}%`;
}
