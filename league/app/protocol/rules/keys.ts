/** The rules for keys. Each key event commits to a next key, which alone can replace the one in force. */

import * as v from "valibot";
import { equal, toHex } from "../../ledger/bytes.ts";
import { Count, Hash } from "../../ledger/codec.ts";
import { keyDigest } from "../../ledger/keys.ts";
import { firstChangeableRound } from "../calendar.ts";
import { type Entrant, refuse, type State } from "../state.ts";
import { rule, type Turn } from "../turn.ts";
import { Name } from "../values.ts";

export const leagueCreated = rule(
  "new key",
  v.object({
    origin: v.string(),
    next_key: Hash,
    seal_key: Hash,
    admission: v.picklist(["open", "invited"]),
    rehearsal: v.boolean(),
  }),
  ({ state, key, hash = refuse("It has no place in the log.") }, { next_key, seal_key, ...rest }) => {
    state.set("league", [], {
      ...rest,
      id: hash,
      key,
      since: 0,
      nextKey: next_key,
      sealKey: seal_key,
      seasons: [],
    });
    state.set("owner", [toHex(key)], null);
    return undefined;
  },
);

export const entrantInvited = rule(
  "operator",
  v.object({ name: Name, key: Hash, next_key: Hash }),
  (turn, event) => {
    checkNewKey(turn.state, event.key);
    return admit(turn, event.name, event.key, event.next_key);
  },
);

export const entrantJoined = rule("new key", v.object({ name: Name, next_key: Hash }), (turn, event) => {
  if (turn.state.league.admission === "invited") refuse("This league takes only invited entrants.");
  return admit(turn, event.name, turn.key, event.next_key);
});

export function checkNewKey(state: State, key: Uint8Array): void {
  if (state.owner(key) !== undefined)
    refuse("This key is or was in use in this league, and a key enters only once.");
}

export function checkNewName(state: State, name: string): void {
  const taken = state.get("entrant", name);
  if (taken) refuse(`The name ${taken.name} is taken. Choose another.`);
}

function admit({ state, index }: Turn, name: string, key: Uint8Array, nextKey: Uint8Array): string {
  checkNewName(state, name);
  state.putEntrant({ name, key, since: index, nextKey, entries: [], made: [], latest: null });
  state.set("owner", [toHex(key)], name);
  return name;
}

export const keyRotated = rule(
  "new key",
  v.object({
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
    const era = { key, since: index, nextKey: event.next_key };
    if (entrant) {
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
    if (entry.withdrawn && entry.withdrawn.round >= firstOpen && entry.withdrawn.record > good) {
      state.putEntry({ ...entry, withdrawn: null });
    }
  }
}
