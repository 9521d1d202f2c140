/** How an author makes a commitment that its key file alone can open again. */

import { derive } from "../ledger/hashing.ts";
import { decisionContext } from "../protocol/commitments.ts";
import { Secret } from "../protocol/sealed.ts";
import type { Entry, State } from "../protocol/state.ts";
import type { Keys } from "./keys.ts";

function secretOf(seal: Uint8Array, context: Uint8Array): Secret {
  return new Secret(derive("commitment-key", seal, context));
}

export function newSecret({ seals }: Keys, context: Uint8Array): Secret {
  return secretOf(seals.at(-1) ?? seals[0], context);
}

/** One for each seal that these keys have had. */
export function secretsFor({ seals }: Keys, context: Uint8Array): Secret[] {
  return seals.map((seal) => secretOf(seal, context));
}

/** The decision that counts for a round, if these keys sealed it. */
export function openDecision(state: State, keys: Keys, entry: Entry, round: number) {
  const sealed = state.slot(entry, round).sealed.at(-1);
  if (!sealed) return null;
  const context = decisionContext(state.league.id, entry, round, sealed);
  for (const secret of secretsFor(keys, context)) {
    const decision = secret.open(sealed, context);
    if (decision) return { salt: secret.salt, decision };
  }
  return null;
}

/** The same decision, or the one that is public already, whoever sealed it. */
export function knownDecision(state: State, keys: Keys, entry: Entry, round: number): Uint8Array | null {
  return (state.slot(entry, round).revealed ?? openDecision(state, keys, entry, round))?.decision ?? null;
}
