/** The state that replaying a log builds. Its values never change: a record puts new ones in their place. */

import { toHex } from "../ledger/bytes.ts";
import { Refused } from "../ledger/errors.ts";
import type { Rules } from "./season.ts";

/** A key is in force from the record that brought it in, up to the record that brings in the next. */
export interface KeyEra {
  key: Uint8Array;
  since: number;
  nextKey: Uint8Array;
}

export interface League extends KeyEra {
  id: Uint8Array;
  origin: string;
  admission: "open" | "invited";
  rehearsal: boolean;
  sealKey: Uint8Array;
  seasons: string[];
}

export interface EntryName {
  season: string;
  entry: string;
}

export interface Entrant extends KeyEra {
  name: string;
  /** Those that it owns now. */
  entries: EntryName[];
  /** Those that count against it, whoever owns them now. */
  made: EntryName[];
  /** The latest record that it signed, or that is about its key or its entries. */
  latest: Link | null;
}

interface Link {
  index: number;
  before: Link | null;
}

/** Newest first. */
export function recordsOf(entrant: Entrant | null): number[] {
  const indexes: number[] = [];
  for (let link = entrant?.latest; link; link = link.before) indexes.push(link.index);
  return indexes;
}

export interface Season {
  name: string;
  /** As rulings have amended them. */
  rules: Rules;
  /** How many entries take up a slot. */
  entries: number;
  hasData: boolean;
  released: number;
  releasedAt: number;
  cancelled: boolean;
  /** By an asset's place, the round from which it is retired. */
  retired: Map<number, number>;
  /** The entrants who may still make one late entry, in lower case. */
  admitted: string[];
  graceUntil: number;
  board: { record: number; digest: Uint8Array } | null;
  /** Whether a correction or a ruling has come since the latest board. */
  isBoardStale: boolean;
  /** The last round whose viewing key a ruling has published. */
  opened: number;
}

export interface Commitment {
  record: number;
  digest: Uint8Array;
  nonce: Uint8Array;
}

export interface Entry {
  season: string;
  name: string;
  entrant: string;
  strategy: Commitment;
  decides: "sealed" | "code";
  firstRound: number;
  /** The rounds for which it has ever committed, in order. */
  decided: number[];
  continues: EntryName | null;
  continued: boolean;
  /** The record that revealed its strategy. */
  revealed: number | null;
  withdrawn: { round: number; record: number } | null;
  ruledOut: number | null;
  handedOver: boolean;
}

export interface Sealed extends Commitment {
  revision: number;
  box: Uint8Array;
  /** The soonest that its reveal could fall due, by the rules as they were when it was sealed. */
  secretUntil: number;
}

/** One entry's decision for one round. */
export interface Slot {
  revisions: number;
  /** The revisions that are not void. The last one counts. */
  sealed: Sealed[];
  revealed: { record: number; decision: Uint8Array } | null;
}

const UNUSED: Slot = { revisions: 0, sealed: [], revealed: null };

interface Values {
  league: League;
  /** An entrant's name, or null for the operator. */
  owner: string | null;
  entrant: Entrant;
  season: Season;
  entry: Entry;
  slot: Slot;
}

export class State {
  private readonly values = new Map<string, unknown>();

  /** A state on top of another holds only its own changes, until `merge`. */
  constructor(private readonly base?: State) {}

  merge(): void {
    for (const [key, value] of this.values) this.base?.values.set(key, value);
  }

  copy(): State {
    const copy = new State(this.base);
    for (const [key, value] of this.values) copy.values.set(key, value);
    return copy;
  }

  /** Names that differ only in case are one key. */
  get<K extends keyof Values>(kind: K, ...names: (string | number)[]): Values[K] | undefined {
    return this.lookup(keyOf(kind, names)) as Values[K] | undefined;
  }

  set<K extends keyof Values>(kind: K, names: (string | number)[], value: Values[K]): void {
    this.values.set(keyOf(kind, names), value);
  }

  private lookup(key: string): unknown {
    return this.values.has(key) ? this.values.get(key) : this.base?.lookup(key);
  }

  get league(): League {
    return this.get("league") ?? refuse("The log does not start by creating a league.");
  }

  /** Oldest first. */
  get seasons(): Season[] {
    return this.league.seasons.map((name) => this.season(name));
  }

  owner(key: Uint8Array): string | null | undefined {
    return this.get("owner", toHex(key));
  }

  season(name: string): Season {
    return exactly(name, this.get("season", name)) ?? refuse(`The league has no season ${name}.`);
  }

  entrant(name: string): Entrant {
    return exactly(name, this.get("entrant", name)) ?? refuse(`The league has no entrant ${name}.`);
  }

  entry({ season, entry }: EntryName): Entry {
    const found = exactly(entry, this.get("entry", this.season(season).name, entry));
    return found ?? refuse(`Season ${season} has no entry ${entry}.`);
  }

  slot(entry: Entry, round: number): Slot {
    return this.get("slot", entry.season, entry.name, round) ?? UNUSED;
  }

  putSeason(season: Season): void {
    this.set("season", [season.name], season);
  }

  putEntrant(entrant: Entrant): void {
    this.set("entrant", [entrant.name], entrant);
  }

  putEntry(entry: Entry): void {
    this.set("entry", [entry.season, entry.name], entry);
  }

  putSlot(entry: Entry, round: number, slot: Slot): void {
    this.set("slot", [entry.season, entry.name, round], slot);
  }
}

function keyOf(kind: string, names: (string | number)[]): string {
  return `${kind}/${names.join("/").toLowerCase()}`;
}

function exactly<T extends { name: string }>(name: string, found: T | undefined): T | undefined {
  return found?.name === name ? found : undefined;
}

export function nameOf(entry: Entry): EntryName {
  return { season: entry.season, entry: entry.name };
}

export function refuse(reason: string): never {
  throw new Refused(reason);
}
