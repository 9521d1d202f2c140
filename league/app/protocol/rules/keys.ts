/** The rules for keys. Each key event commits to a next key, which alone can replace the one in force. */

import * as v from "valibot";
import { equal, toHex } from "../../ledger/bytes.ts";
import { Count, exact, Hash } from "../../ledger/codec.ts";
import { isLeagueKey, keyDigest } from "../../ledger/keys.ts";
import { firstChangeableRound } from "../calendar.ts";
import { ENTRANT_ROTATIONS } from "../limits.ts";
import { type Entrant, type KeyEra, refuse, type State } from "../state.ts";
import { rule, type Turn } from "../turn.ts";
import { matching, Name, Nonce } from "../values.ts";

export const leagueCreated = rule(
  "new key",
  exact({
    origin: matching(/^[!-*,-~]{1,200}$/),
    nonce: Nonce,
    next_key: Hash,
    seal_key: Hash,
    admission: v.picklist(["open", "invited"]),
    rehearsal: v.boolean(),
  }),
  ({ state, key, hash = refuse("It has no place in the log.") }, event) => {
    const { origin, admission, rehearsal } = event;
    state.set("league", [], {
      ...eraOf(key, 0, event.next_key),
      id: hash,
      origin,
      admission,
      rehearsal,
      sealKey: event.seal_key,
      seasons: [],
    });
    state.set("owner", [toHex(key)], null);
    return undefined;
  },
);

export const entrantInvited = rule(
  "operator",
  exact({ name: Name, key: Hash, next_key: Hash }),
  (turn, event) => {
    checkNewKey(turn, event.key);
    return admit(turn, event.name, event.key, event.next_key);
  },
);

export const entrantJoined = rule("new key", exact({ name: Name, next_key: Hash }), (turn, event) => {
  if (turn.state.league.admission === "invited") refuse("This league takes only invited entrants.");
  return admit(turn, event.name, turn.key, event.next_key);
});

function eraOf(key: Uint8Array, since: number, nextKey: Uint8Array): KeyEra {
  if (equal(keyDigest(key), nextKey)) refuse("Its next key is the key itself.");
  return { key, since, nextKey, earlier: [] };
}

export function checkNewKey({ state, reader }: Omit<Turn, "key">, key: Uint8Array): void {
  // It is slow, and no entrant's action depends on it.
  if (reader && !isLeagueKey(key)) refuse("Its key is not a point of prime order.");
  if (state.owner(key) !== undefined)
    refuse("This key is or was in use in this league, and a key enters only once.");
}

export function checkNewName(state: State, name: string): void {
  const taken = state.get("entrant", name);
  if (taken) refuse(`The name ${taken.name} is taken. Choose another.`);
}

function admit({ state, index }: Turn, name: string, key: Uint8Array, nextKey: Uint8Array): string {
  checkNewName(state, name);
  const unused = { entries: [], made: [], searches: 0, trials: 0n, blobBytes: 0, latest: null };
  state.putEntrant({ name, ...eraOf(key, index, nextKey), ...unused });
  state.set("owner", [toHex(key)], name);
  return name;
}

export const keyRotated = rule(
  "new key",
  exact({
    entrant: v.nullable(Name),
    next_key: Hash,
    seal_key: v.nullable(Hash),
    compromised_after: v.nullable(Count),
  }),
  (turn, event) => {
    const { state, key, index } = turn;
    const entrant = event.entrant === null ? null : state.entrant(event.entrant);
    const old = entrant ?? state.league;
    const good = event.compromised_after;
    if (!equal(keyDigest(key), old.nextKey)) {
      refuse(`Only the next key that record ${old.since} committed to can replace this key.`);
    }
    if (good !== null && (good < old.since || good >= index)) {
      refuse(`The last good record must be one from ${old.since} on.`);
    }
    const earlier = [...old.earlier, { key: old.key, since: old.since, compromisedAfter: good }];
    const era = { ...eraOf(key, index, event.next_key), earlier };
    if (entrant) {
      if (event.seal_key) refuse("Only an operator has a seal key.");
      if (earlier.length > ENTRANT_ROTATIONS)
        refuse(`${entrant.name} has rotated as often as an entrant may.`);
      state.putEntrant({ ...entrant, ...era });
      if (good !== null) voidAfter(turn, entrant, good);
    } else {
      const sealKey = event.seal_key ?? refuse("An operator's rotation needs a new seal key.");
      state.set("league", [], { ...state.league, ...era, sealKey });
    }
    state.set("owner", [toHex(key)], event.entrant);
    return entrant?.name;
  },
);

/** Undoes what a thief did, but only in rounds that are still open. */
function voidAfter({ state, time }: Turn, entrant: Entrant, good: number): void {
  for (const entry of entrant.entries.map((name) => state.entry(name))) {
    const firstOpen = firstChangeableRound(state.season(entry.season), time) ?? Infinity;
    for (const round of entry.decided.filter((each) => each >= firstOpen)) {
      const slot = state.slot(entry, round);
      state.putSlot(entry, round, { ...slot, sealed: slot.sealed.filter((each) => each.record <= good) });
    }
    const { withdrawn } = entry;
    state.putEntry({
      ...entry,
      pending: entry.pending.filter((round) => state.slot(entry, round).sealed.length),
      withdrawn: withdrawn && withdrawn.round >= firstOpen && withdrawn.record > good ? null : withdrawn,
    });
  }
}
