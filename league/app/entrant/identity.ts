/** Finds the entrant to whom a key file belongs, in one league. */

import { equal } from "../ledger/bytes.ts";
import { keyDigest, Signer } from "../ledger/keys.ts";
import { type Entrant, refuse, type State } from "../protocol/state.ts";
import { type Keys, newKeys } from "./keys.ts";

const made = new WeakMap<Keys, [Signer, ...Signer[]]>();

/** The key's own signer, and then the one before it, for a league that has yet to see a rotation. */
function signersOf(keys: Keys): [Signer, ...Signer[]] {
  const signers = made.get(keys) ?? [
    new Signer(keys.seed),
    ...(keys.previous ? [new Signer(keys.previous)] : []),
  ];
  made.set(keys, signers);
  return signers;
}

/** The entrant whose key this is or was, or null if it is new to the league. */
export function entrantOf(state: State, keys: Keys): Entrant | null {
  const owners = signersOf(keys).map((signer) => state.owner(signer.key));
  const owner = owners.find((each) => each !== undefined);
  if (owner === null) refuse("This is the operator's key, which cannot enter. Do not load it in a browser.");
  return owner === undefined ? null : state.entrant(owner);
}

/** Why these keys cannot sign for their entrant, if they cannot. */
export function whyUnusable(state: State, keys: Keys): string | null {
  const entrant = entrantOf(state, keys);
  if (!entrant) {
    const taken = state.get("entrant", keys.name);
    return taken ? `The name ${taken.name} belongs to another key in this league.` : null;
  }
  const place = signersOf(keys).findIndex((signer) => equal(signer.key, entrant.key));
  if (place < 0) return `Record ${entrant.since} replaced this key of ${entrant.name}.`;
  if (place > 0 || equal(entrant.nextKey, keys.next_key)) return null;
  const remedy = keys.previous
    ? "If you saved two pairs of new keys, open the other pair."
    : "Somebody else could take this name over. Ask to be invited again, with a new key and name.";
  return `Record ${entrant.since} gave ${entrant.name} a next key that does not go with this file. ${remedy}`;
}

export function signerFor(state: State, keys: Keys): Signer {
  const fault = whyUnusable(state, keys);
  const entrant = entrantOf(state, keys);
  const signers = signersOf(keys);
  if (fault) refuse(fault);
  return signers.find((signer) => entrant && equal(signer.key, entrant.key)) ?? signers[0];
}

/** Whether these keys were made for a rotation that the league has not seen yet. */
export function awaitsRotation(entrant: Entrant, keys: Keys): boolean {
  return equal(keyDigest(signersOf(keys)[0].key), entrant.nextKey);
}

/** The keys that a next key's file leads to. They are its own, if it was saved for a rotation that never went in. */
export function keysAfter(entrant: Entrant, next: Keys): Keys {
  if (awaitsRotation(entrant, next)) return next;
  if (next.next_seed && equal(keyDigest(new Signer(next.next_seed).key), entrant.nextKey)) {
    return newKeys(next.name, next);
  }
  return refuse(
    `This is not the next key that record ${entrant.since} committed to. Choose the one saved then.`,
  );
}
