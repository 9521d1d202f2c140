/** How one secret opens one sealed decision, and how an escrow holds that secret. */

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { hsalsa, xsalsa20poly1305 } from "@noble/ciphers/salsa.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { blake2b } from "@noble/hashes/blake2.js";
import { u8, u32 } from "@noble/hashes/utils.js";
import { concat, equal, utf8 } from "../ledger/bytes.ts";
import { derive } from "../ledger/hashing.ts";
import { commit } from "./commitments.ts";
import type { Sealed } from "./state.ts";

/** Of a secret in a sealed box: a public key, a tag, and the secret. */
export const ESCROW_BYTES = 80;

/** Opens one commitment, and tells nothing of any other. */
export class Secret {
  readonly salt: Uint8Array;

  constructor(readonly key: Uint8Array) {
    this.salt = derive("salt", key);
  }

  seal(content: Uint8Array, nonce: Uint8Array): Uint8Array {
    return xchacha20poly1305(derive("box", this.key), nonce).encrypt(content);
  }

  /** The decision, if this secret opens it to what was committed. */
  open({ box, nonce, digest }: Sealed, context: Uint8Array): Uint8Array | null {
    try {
      const decision = xchacha20poly1305(derive("box", this.key), nonce).decrypt(box);
      return equal(commit(context, this.salt, decision), digest) ? decision : null;
    } catch {
      return null;
    }
  }
}

/** libsodium's `crypto_box_seal`. It throws at a key of low order, which would hide nothing. */
export function sealBox(recipient: Uint8Array, content: Uint8Array): Uint8Array {
  const { secretKey, publicKey } = x25519.keygen();
  const shared = x25519.getSharedSecret(secretKey, recipient);
  return concat(publicKey, boxCipher(shared, publicKey, recipient).encrypt(content));
}

/** Null if the box is not sealed to this pair of keys. */
export function openBox(secretKey: Uint8Array, publicKey: Uint8Array, box: Uint8Array): Uint8Array | null {
  const sender = box.subarray(0, 32);
  try {
    return boxCipher(x25519.getSharedSecret(secretKey, sender), sender, publicKey).decrypt(box.subarray(32));
  } catch {
    return null;
  }
}

function boxCipher(shared: Uint8Array, sender: Uint8Array, recipient: Uint8Array) {
  const key = new Uint32Array(8);
  hsalsa(u32(utf8("expand 32-byte k")), u32(shared), new Uint32Array(4), key);
  return xsalsa20poly1305(u8(key), blake2b(concat(sender, recipient), { dkLen: 24 }));
}
