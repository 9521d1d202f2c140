/** The rules for entries. */

import * as v from "valibot";
import { equal } from "../../ledger/bytes.ts";
import { Count, exact, Hash, within } from "../../ledger/codec.ts";
import { entriesClose, firstChangeableRound, isTooLate, mayEnter, nextOpenRound } from "../calendar.ts";
import { sharesBars } from "../chains.ts";
import { commit, strategyContext } from "../commitments.ts";
import { Bundle } from "../contents.ts";
import {
  ENTRANT_BLOB_BYTES,
  ENTRANT_SEARCHES,
  MAX_BUNDLE_BYTES,
  MAX_ENTRIES,
  MAX_TRIALS,
} from "../limits.ts";
import { isSetAside } from "../rounds.ts";
import { isPrivate, type Rules } from "../season.ts";
import { type Entrant, type Entry, refuse, type Season, type State } from "../state.ts";
import { blobOf, ownEntry, readBlobAs, rule, signerOf } from "../turn.ts";
import { counted, Name, Nonce, RoundNumber, showTime } from "../values.ts";

export const EntryFields = { season: Name, entry: Name };

/** Why this entrant cannot make an entry of this kind now, if she cannot. */
export function whyClosed(
  season: Season,
  entrant: Pick<Entrant, "name" | "made">,
  decides: Entry["decides"],
  time: number,
): string | null {
  const { name, rules } = season;
  if (season.cancelled) return `Season ${name} was cancelled.`;
  if (!mayEnter(season, entrant.name, time))
    return `Entries to ${name} closed on ${showTime(entriesClose(rules))}.`;
  if (
    ![decides, "both"].includes(rules.entries.kinds ?? "both") ||
    (decides === "sealed" && !rules.rounds.length)
  ) {
    return `Season ${name} takes only ${decides === "sealed" ? "code" : "sealed decisions"}.`;
  }
  if (rules.kind === "held-out" && !season.data) {
    return `Season ${name} takes entries once its operator has committed to its prices.`;
  }
  if (entrant.made.filter((each) => each.season === name).length >= rules.entries.per_entrant) {
    return `Season ${name} allows each entrant ${counted(rules.entries.per_entrant, "entry", "entries")}.`;
  }
  const isFull = season.entries >= rules.entries.max || season.seats >= MAX_ENTRIES;
  return isFull ? `Season ${name} is full, with ${counted(season.entries, "entry", "entries")}.` : null;
}

/** Evidence may be carried over only if no bar is counted twice and no chain branches. */
export function mayContinue(state: State, entry: Entry, rules: Rules): boolean {
  const earlier = state.season(entry.season).rules;
  if (earlier.kind !== "forward" || rules.kind !== "forward" || entry.continued || entry.handedOver)
    return false;
  return !sharesBars(earlier, rules) && (isPrivate(rules) || !isPrivate(earlier));
}

export const strategyCommitted = rule(
  "entrant",
  exact({
    ...EntryFields,
    commitment: Hash,
    nonce: Nonce,
    decides: v.picklist(["sealed", "code"]),
    trials: within(0, MAX_TRIALS),
    continues: v.nullable(exact(EntryFields)),
  }),
  (turn, event) => {
    const { state, time, index } = turn;
    const season = state.season(event.season);
    const entrant = signerOf(turn);
    const taken = state.get("entry", season.name, event.entry);
    if (taken) refuse(`Season ${season.name} has an entry ${taken.name} already. Give yours another name.`);
    const closed = whyClosed(season, entrant, event.decides, time);
    if (closed) refuse(closed);
    const other = season.rules.version > 1 && state.get("entrant", event.entry);
    if (other && other.name !== entrant.name) {
      refuse(`${other.name} is the name of another entrant. Give your entry another name.`);
    }
    if (event.continues) {
      const earlier = ownEntry(turn, event.continues);
      if (!mayContinue(state, earlier, season.rules))
        refuse(`${earlier.name} cannot be continued in ${season.name}.`);
      state.putEntry({ ...earlier, continued: true });
    }
    const firstRound = nextOpenRound(season, time) ?? 1;
    const elsewhere = entrant.made.filter((each) => each.season !== season.name).length;
    const run = { through: firstRound - 1, parts: [], failed: false, hostFaults: 0 };
    state.set("seat", [season.name, season.seats], event.entry);
    state.putEntry({
      season: season.name,
      name: event.entry,
      entrant: entrant.name,
      strategy: { record: index, digest: event.commitment, nonce: event.nonce },
      decides: event.decides,
      trials: entrant.trials + BigInt(event.trials + elsewhere),
      firstRound,
      runs: event.decides === "code" ? Array(season.rules.code.seeds).fill(run) : [],
      pending: [],
      breaches: [],
      decided: [],
      continues: event.continues,
      continued: false,
      revealed: null,
      isRevealLate: false,
      revealUntil: 0,
      withdrawn: null,
      ruledOut: null,
      handedOver: null,
    });
    const admitted = season.admitted.filter((each) => each !== entrant.name.toLowerCase());
    const name = { season: season.name, entry: event.entry };
    const hasSealedEntry = season.hasSealedEntry || event.decides === "sealed";
    state.putSeason({
      ...season,
      seats: season.seats + 1,
      entries: season.entries + 1,
      hasSealedEntry,
      admitted,
    });
    state.putEntrant({ ...entrant, entries: [...entrant.entries, name], made: [...entrant.made, name] });
    return entrant.name;
  },
);

export const strategyRevealed = rule(
  "unsigned",
  exact({ ...EntryFields, salt: Hash, bundle: Hash }),
  (turn, event) => {
    const { state, index, time } = turn;
    const season = state.season(event.season);
    const entry = state.entry(event);
    if (entry.revealed !== null)
      refuse(`Record ${entry.revealed} revealed the strategy of ${entry.name} already.`);
    if (isSetAside(season, entry)) {
      refuse(`Record ${entry.ruledOut} disqualified ${entry.name}, so it can publish no strategy.`);
    }
    const context = strategyContext(state.league.id, event, entry.strategy.nonce);
    if (!equal(commit(context, event.salt, event.bundle), entry.strategy.digest)) {
      refuse(`This is not the strategy that ${entry.name} committed to.`);
    }
    if (turn.reader) {
      state.putEntrant(charged(state.entrant(entry.entrant), blobOf(turn, "bundle")));
      readBlobAs(Bundle, turn, "bundle");
    }
    state.putEntry({ ...entry, revealed: index, isRevealLate: isTooLate(season, time, entry) });
    return entry.entrant;
  },
);

export const entryWithdrawn = rule(
  "entrant",
  exact({ ...EntryFields, round: RoundNumber }),
  (turn, event) => {
    const entry = ownEntry(turn, event);
    if (entry.withdrawn) refuse(`${entry.name} is withdrawn already.`);
    const round = firstChangeableRound(turn.state.season(entry.season), turn.time);
    if (round !== event.round)
      refuse(`Round ${event.round} has closed, so a withdrawal cannot start with it.`);
    turn.state.putEntry({ ...entry, withdrawn: { round: event.round, record: turn.index } });
    return entry.entrant;
  },
);

export const trialsRecorded = rule(
  "entrant",
  exact({ number: Count, trials: within(1, MAX_TRIALS), lineage: Hash }),
  (turn, { number, trials }) => {
    const entrant = turn.reader ? charged(signerOf(turn), blobOf(turn, "lineage")) : signerOf(turn);
    const { name, searches } = entrant;
    if (number !== searches) refuse(`The next record of trials of ${name} is number ${searches}.`);
    if (searches >= ENTRANT_SEARCHES) refuse(`${name} has recorded trials as often as an entrant may.`);
    turn.state.putEntrant({ ...entrant, searches: searches + 1, trials: entrant.trials + BigInt(trials) });
    return name;
  },
);

function charged(entrant: Entrant, { length }: Uint8Array): Entrant {
  const blobBytes = entrant.blobBytes + length;
  if (length > MAX_BUNDLE_BYTES) refuse("Its blob is larger than an entrant's may be.");
  if (blobBytes > ENTRANT_BLOB_BYTES) refuse(`Its blob takes ${entrant.name} past an entrant's quota.`);
  return { ...entrant, blobBytes };
}
