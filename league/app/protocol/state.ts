/** The state that replaying a log builds. Its values never change: a record puts new ones in their place. */

import { toHex } from "../ledger/bytes.ts";
import { Refused } from "../ledger/errors.ts";
import type { Flag } from "../scoring/inputs.ts";
import type { SignedBoard } from "./boards.ts";
import { type Key, NameTree } from "./name-tree.ts";
import type { Prices } from "./prices.ts";
import type { Rules } from "./season.ts";

/** A key is in force from the record that brought it in, up to the record that brings in the next. */
export interface KeyEra {
  key: Uint8Array;
  since: number;
  nextKey: Uint8Array;
  /** The keys before it, oldest first. Each has the last record that was its owner's alone, if it was stolen. */
  earlier: { key: Uint8Array; since: number; compromisedAfter: number | null }[];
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
  /** How many times it has recorded trials, and their sum. */
  searches: number;
  trials: bigint;
  blobBytes: number;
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
  record: number;
  seed: Uint8Array;
  /** As rulings have amended them. */
  rules: Rules;
  /** How many entries it has had. */
  seats: number;
  /** How many entries take up a slot. */
  entries: number;
  hasSealedEntry: boolean;
  data: Commitment | null;
  released: number;
  releasedAt: number;
  /** The first record that came with side data. */
  sideRecord: number | null;
  cancelled: boolean;
  /** Whether an amendment changed its length once it had started. */
  lengthChanged: boolean;
  /** By an asset's place, the round from which it is retired at the latest. */
  retired: Map<number, number>;
  /** By a retired asset's place, what a holder gets for it if its prices have stopped. */
  lastPrices: Map<number, string>;
  /** By an added asset's place, the first round in which it can be held. */
  added: Map<number, number>;
  /** Under rules 2, in order of ruling: the first round under an asset's new name, and the name before. */
  renamed: { place: number; round: number; before: string }[];
  /** The entrants who may still make one late entry, in lower case. */
  admitted: string[];
  graceUntil: number;
  board: Published | null;
  /** The last board before the latest correction or ruling. Under rules 1, only a disqualification counts. */
  restates: Uint8Array | null;
  /** When its latest board was signed, if that is final and nothing restates it. */
  finalSince: number | null;
  /** The record that says that it is settled. */
  settled: number | null;
  /** The latest viewing key that a ruling has published. */
  publishedKey: { through: number; secret: Uint8Array } | null;
}

export interface Published {
  record: number;
  digest: Uint8Array;
  /** The season's, when the board was signed. */
  noAwards: SignedBoard["no_awards"];
  /** As a verifier made it again. It holds the signed figures only where no key at hand recomputes them. */
  board?: SignedBoard;
}

export function noAwardsOf({ cancelled, lengthChanged }: Season): SignedBoard["no_awards"] {
  if (cancelled) return "cancelled";
  return lengthChanged ? "length-changed" : null;
}

/** Whether a correction or a ruling since the latest board has changed what it would be. */
export function isBoardStale(season: Season): boolean {
  const { board, restates } = season;
  return board !== null && (restates === board.digest || board.noAwards !== noAwardsOf(season));
}

/** One round's prices. A private round has none, unless the reader's key opens it. */
export interface Release {
  record: number;
  prices: Prices;
  /** The round's first and last rows in those prices. */
  start: number;
  end: number;
  /** For each asset, how many bars in a row it has had no price, at the last row. */
  stale: number[];
  retired: number[];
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
  trials: bigint;
  firstRound: number;
  /** One for each seed, for code. */
  runs: Run[];
  /** The rounds that are committed and have not been revealed in time, in order. A private entry has none. */
  pending: number[];
  /** The decisions that were invalid or outside the mandate. */
  breaches: { round: number; flag: Flag }[];
  /** The rounds for which it has ever committed, in order. */
  decided: number[];
  continues: EntryName | null;
  continued: boolean;
  /** The record that revealed its strategy. */
  revealed: number | null;
  isRevealLate: boolean;
  /** Its code may be revealed until then, though grace has ended, because a ruling had barred that. */
  revealUntil: number;
  withdrawn: { round: number; record: number } | null;
  ruledOut: number | null;
  /** The round that was next open at its first handover. */
  handedOver: number | null;
}

export interface Run {
  through: number;
  /** What each of its records decided, from the round `first` on. Null is a round without an order. */
  parts: { first: number; weights: (Uint8Array | null)[] }[];
  failed: boolean;
  hostFaults: number;
}

export interface Sealed extends Commitment {
  revision: number;
  box: Uint8Array;
  escrow: Uint8Array | null;
  /** The soonest that its reveal could fall due, by the rules as they were when it was sealed. */
  secretUntil: number;
}

/** One entry's decision for one round. */
export interface Slot {
  revisions: number;
  /** The revisions that are not void. The last one counts. */
  sealed: Sealed[];
  /** In a private season, the release that opened it for a key holder stands for its reveal. */
  revealed: { record: number; decision: Uint8Array; isBreach: boolean } | null;
}

const UNUSED: Slot = { revisions: 0, sealed: [], revealed: null };

interface Values {
  league: League;
  /** An entrant's name, or null for the operator. */
  owner: string | null;
  entrant: Entrant;
  season: Season;
  entry: Entry;
  /** An entry's name, by its season and its place in the order of entry. */
  seat: string;
  slot: Slot;
  release: Release;
}

export class State {
  private readonly root = new NameTree();

  /** A state on top of another holds only its own changes, until `merge`. */
  constructor(private readonly base?: State) {}

  merge(): void {
    if (this.base) this.root.copyInto(this.base.root);
  }

  copy(): State {
    const copy = new State(this.base);
    this.root.copyInto(copy.root);
    return copy;
  }

  /** Names that differ only in case are one key. */
  get<K extends keyof Values>(kind: K, ...names: Key[]): Values[K] | undefined {
    let place = this.root.find(kind);
    for (const name of names) place = place?.find(name);
    return place?.value === undefined ? this.base?.get(kind, ...names) : (place.value as Values[K]);
  }

  set<K extends keyof Values>(kind: K, names: Key[], value: Values[K]): void {
    let place = this.root.branch(kind);
    for (const name of names) place = place.branch(name);
    place.value = value;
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

  /** The first `count`, in the order in which they entered. */
  entries({ name, seats }: Season, count = seats): Entry[] {
    return Array.from({ length: count }, (_, seat) =>
      this.entry({ season: name, entry: this.get("seat", name, seat) ?? "" }),
    );
  }

  release({ name }: Season, round: number): Release {
    return this.get("release", name, round) ?? refuse(`Round ${round} of ${name} has no prices.`);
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

function exactly<T extends { name: string }>(name: string, found: T | undefined): T | undefined {
  return found?.name === name ? found : undefined;
}

export function nameOf(entry: Entry): EntryName {
  return { season: entry.season, entry: entry.name };
}

export function refuse(reason: string): never {
  throw new Refused(reason);
}
