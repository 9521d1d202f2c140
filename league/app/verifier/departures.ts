import type { Judging } from "../scoring/inputs.ts";

export function departures(_judging: Judging): string[] {
  return [];
}
