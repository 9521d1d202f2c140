/** What a rule is given, and how a kind of event is declared. */

import type * as v from "valibot";
import { decode, parse } from "../ledger/codec.ts";
import { Corrupt } from "../ledger/errors.ts";
import type { Reader } from "./reader.ts";
import { type Entrant, type Entry, type EntryName, refuse, type Season, type State } from "./state.ts";

/** The keys under which an event may name a blob. */
export const BLOB_KEYS = [
  "rules",
  "bundle",
  "lineage",
  "prices",
  "side",
  "decisions",
  "trace",
  "board",
] as const;
type BlobKey = (typeof BLOB_KEYS)[number];
export type Blobs = Partial<Record<BlobKey, Uint8Array>>;

export interface Turn {
  state: State;
  index: number;
  time: number;
  /** The record's hash. A statement that is about to be sent has none. */
  hash?: Uint8Array;
  /** The key that signed, or no bytes. */
  key: Uint8Array;
  blobs?: Blobs;
  /** A verifier's. Without one, a season's rules are the only blob, and what rests on others is not checked. */
  reader?: Reader;
}

/** Checks an event, and changes the state. Gives the name of the entrant whom it concerns, if any. */
type Apply = (turn: Turn) => string | undefined;

export interface Rule {
  author: "operator" | "entrant" | "new key" | "unsigned";
  /** Throws `Corrupt` unless the body has this event's form. */
  read(body: unknown): Apply;
}

export function rule<T>(
  author: Rule["author"],
  shape: v.GenericSchema<unknown, T>,
  apply: (turn: Turn, event: T) => string | undefined,
): Rule {
  return {
    author,
    read(body) {
      const event = parse(shape, body);
      return (turn) => apply(turn, event);
    },
  };
}

/** An operator's event in a season. `changes` gives what it changes in the season itself. */
export function seasonRule<T extends { season: string }>(
  shape: v.GenericSchema<unknown, T>,
  changes: (turn: Turn, event: T, season: Season) => Partial<Season>,
): Rule {
  return rule("operator", shape, (turn, event) => {
    const season = turn.state.season(event.season);
    turn.state.putSeason({ ...season, ...changes(turn, event, season) });
    return undefined;
  });
}

export function blobOf({ blobs }: Turn, key: BlobKey): Uint8Array {
  return blobs?.[key] ?? refuse(`Its ${key} blob is missing.`);
}

export function readBlobAs<T>(shape: v.GenericSchema<unknown, T>, turn: Turn, key: BlobKey): T {
  try {
    return decode(shape, blobOf(turn, key));
  } catch (error) {
    throw error instanceof Corrupt ? new Corrupt(`its ${key} blob is malformed: ${error.message}`) : error;
  }
}

export function signerOf({ state, key }: Turn): Entrant {
  return state.entrant(state.owner(key) ?? refuse("This key belongs to no entrant of the league."));
}

export function ownEntry(turn: Turn, name: EntryName): Entry {
  const entry = turn.state.entry(name);
  return entry.entrant === signerOf(turn).name ? entry : refuse(`${entry.name} belongs to ${entry.entrant}.`);
}
