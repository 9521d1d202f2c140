/** How an author makes a commitment that its key file alone can open again. */

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { equal } from "../ledger/bytes.ts";
import { derive } from "../ledger/hashing.ts";
import { commit, decisionContext } from "../protocol/commitments.ts";
import type { Entry, State } from "../protocol/state.ts";
import type { Keys } from "./keys.ts";

/** Opens one commitment, and tells nothing of any other. */
export class Secret {
  readonly key: Uint8Array;
  readonly salt: Uint8Array;

  constructor(seal: Uint8Array, context: Uint8Array) {
    this.key = derive("commitment-key", seal, context);
    this.salt = derive("salt", this.key);
  }

  seal(content: Uint8Array, nonce: Uint8Array): Uint8Array {
    return xchacha20poly1305(derive("box", this.key), nonce).encrypt(content);
  }

  unseal(box: Uint8Array, nonce: Uint8Array): Uint8Array | null {
    try {
      return xchacha20poly1305(derive("box", this.key), nonce).decrypt(box);
    } catch {
      return null;
    }
  }
}

export function newSecret({ seals }: Keys, context: Uint8Array): Secret {
  return new Secret(seals.at(-1) ?? seals[0], context);
}

/** One for each seal that these keys have had. */
export function secretsFor({ seals }: Keys, context: Uint8Array): Secret[] {
  return seals.map((seal) => new Secret(seal, context));
}

/** The decision that counts for a round, if these keys sealed it. */
export function openDecision(state: State, keys: Keys, entry: Entry, round: number) {
  const sealed = state.slot(entry, round).sealed.at(-1);
  if (!sealed) return null;
  const context = decisionContext(state.league.id, entry, round, sealed);
  for (const secret of secretsFor(keys, context)) {
    const { salt } = secret;
    const decision = secret.unseal(sealed.box, sealed.nonce);
    if (decision && equal(commit(context, salt, decision), sealed.digest)) return { salt, decision };
  }
  return null;
}

/** The same decision, or the one that is public already, whoever sealed it. */
export function knownDecision(state: State, keys: Keys, entry: Entry, round: number): Uint8Array | null {
  return (state.slot(entry, round).revealed ?? openDecision(state, keys, entry, round))?.decision ?? null;
}
