/** The reveals that an entrant owes, and when it is safe to make them. */

import { encode } from "../ledger/codec.ts";
import { type Signed, sign } from "../ledger/records.ts";
import { deadline, lastPlayed, owedFrom } from "../protocol/calendar.ts";
import { isPrivate } from "../protocol/season.ts";
import { type Entry, nameOf, type State } from "../protocol/state.ts";
import { entrantOf } from "./identity.ts";
import type { Keys } from "./keys.ts";
import type { Parcel } from "./parcel.ts";
import { openDecision } from "./sealing.ts";

const MAX_STATEMENTS = 100;
const MAX_REVEAL_BYTES = 128 * 2 ** 10;

export interface Owed {
  entry: Entry;
  round: number;
  reveal: Signed;
  deadline: number;
  /** When it falls due, or would have by the rules under which it was sealed, if that is later. */
  secretUntil: number;
}

/** Those that these keys can make, and that are due at this time. */
export function owedReveals(state: State, keys: Keys, time: number): Owed[] {
  const entries = (entrantOf(state, keys)?.entries ?? []).map((name) => state.entry(name));
  return entries.flatMap((entry) => {
    const season = state.season(entry.season);
    const played = entry.decided.filter((round) => round <= lastPlayed(season, entry));
    return (isPrivate(season.rules) ? [] : played).flatMap((round) => {
      const { sealed, revealed } = state.slot(entry, round);
      const due = owedFrom(season, round) ?? Infinity;
      const opened = !revealed && due <= time && openDecision(state, keys, entry, round);
      if (!opened) return [];
      const reveal = sign(state.league.id, "decision-revealed", { ...nameOf(entry), round, ...opened });
      const secretUntil = Math.max(due, sealed.at(-1)?.secretUntil ?? 0);
      return [{ entry, round, reveal, deadline: deadline(season.rules, round), secretUntil }];
    });
  });
}

/** Reveals stand alone, so a long backlog may go in several parcels. */
export function parcelsOf(owed: Owed[]): Parcel[] {
  const reveals = owed.map(({ reveal }) => reveal);
  const largest = Math.max(1, ...reveals.map((reveal) => encode(reveal).length));
  const count = Math.min(MAX_STATEMENTS, Math.ceil(MAX_REVEAL_BYTES / largest));
  return Array.from({ length: Math.ceil(reveals.length / count) }, (_, at) => ({
    statements: reveals.slice(at * count, (at + 1) * count),
    blobs: [],
  }));
}
