/** The secrets of a private season. Each round's is a hash of the next one's, so one opens all earlier rounds. */

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { equal } from "../ledger/bytes.ts";
import { Corrupt } from "../ledger/errors.ts";
import { derive } from "../ledger/hashing.ts";

const NONCE_BYTES = 24;
const PADDING_MARK = 0x80;

/** Opens rounds 1 to `through` of one season. */
export class ViewKey {
  /** Latest first, as far back as they have been needed. */
  private readonly secrets: Uint8Array[];

  constructor(
    readonly through: number,
    secret: Uint8Array,
  ) {
    this.secrets = [secret];
  }

  upTo(round: number): ViewKey {
    return new ViewKey(round, this.secret(round));
  }

  escrowKey(round: number): Uint8Array {
    return derive("round-escrow-key", this.secret(round));
  }

  /**
   * The cipher does not commit to its key, but the public keys in the rules do.
   * If an earlier key is `known` to fit, this one need only lead to it, which spares the slow part for those rounds.
   */
  fits(roundKeys: Uint8Array[], known?: { through: number; secret: Uint8Array } | null): boolean {
    if (known && !equal(this.secret(known.through), known.secret)) return false;
    const checked = known?.through ?? 0;
    const isDerived = (key: Uint8Array, at: number) =>
      equal(x25519.getPublicKey(this.escrowKey(checked + at + 1)), key);
    return this.through <= roundKeys.length && roundKeys.slice(checked, this.through).every(isDerived);
  }

  decrypt(round: number, box: Uint8Array): Uint8Array {
    const key = derive("round-cipher-key", this.secret(round));
    try {
      const padded = xchacha20poly1305(key, box.subarray(0, NONCE_BYTES)).decrypt(box.subarray(NONCE_BYTES));
      const end = padded.findLastIndex(Boolean);
      if (padded[end] === PADDING_MARK) return padded.subarray(0, end);
    } catch {
      // A false tag has the same answer as false padding.
    }
    throw new Corrupt(`its prices do not decrypt with the key of round ${round}`);
  }

  private secret(round: number): Uint8Array {
    const { secrets, through } = this;
    for (let last = secrets.at(-1); last && secrets.length <= through - round; secrets.push(last)) {
      last = derive("earlier-round", last);
    }
    const secret = secrets[through - round];
    if (!secret) throw new RangeError(`the key does not open round ${round}`);
    return secret;
  }
}
