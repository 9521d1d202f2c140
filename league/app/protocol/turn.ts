/** What a rule is given, and how a kind of event is declared. */

import type * as v from "valibot";
import { parse } from "../ledger/codec.ts";
import { type Entrant, type Entry, type EntryName, refuse, type State } from "./state.ts";

export interface Turn {
  state: State;
  index: number;
  time: number;
  /** The record's hash, which only record 0 needs. */
  hash?: Uint8Array;
  /** The key that signed, or no bytes. */
  key: Uint8Array;
  /** The blob that a `season-opened` event names. */
  rules?: Uint8Array;
}

export interface Rule {
  author: "operator" | "entrant" | "new key" | "unsigned";
  /** Checks the event, and only then changes the state. Gives the name of the entrant whom it concerns, if any. */
  apply(turn: Turn, body: unknown): string | undefined;
}

export function rule<T>(
  author: Rule["author"],
  shape: v.GenericSchema<unknown, T>,
  apply: (turn: Turn, event: T) => string | undefined,
): Rule {
  return { author, apply: (turn, body) => apply(turn, parse(shape, body)) };
}

export function signerOf({ state, key }: Turn): Entrant {
  return state.entrant(state.owner(key) ?? refuse("This key belongs to no entrant of the league."));
}

export function ownEntry(turn: Turn, name: EntryName): Entry {
  const entry = turn.state.entry(name);
  return entry.entrant === signerOf(turn).name ? entry : refuse(`${entry.name} belongs to ${entry.entrant}.`);
}
