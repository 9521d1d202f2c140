/** Ed25519, which accepts exactly the signatures that libsodium does. */

import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { concat } from "./bytes.ts";
import { digest } from "./hashing.ts";

const { Point } = ed25519;

export class Signer {
  readonly key: Uint8Array;

  constructor(private readonly seed: Uint8Array) {
    this.key = ed25519.getPublicKey(seed);
  }

  sign(message: Uint8Array): Uint8Array {
    return ed25519.sign(message, this.seed);
  }
}

export function keyDigest(key: Uint8Array): Uint8Array {
  return digest("next-key", key);
}

export function isSignature(signature: Uint8Array, message: Uint8Array, key: Uint8Array): boolean {
  try {
    if (!ed25519.verify(signature, message, key, { zip215: false })) return false;
    const encoded = signature.subarray(0, 32);
    const nonce = Point.fromBytes(encoded);
    const owner = Point.fromBytes(key);
    if (nonce.isSmallOrder() || owner.isSmallOrder()) return false;
    // The library's equation has the cofactor. It holds without it only if the small-order parts cancel.
    const challenge = Point.Fn.create(bytesToNumberLE(sha512(concat(encoded, key, message))));
    return nonce.add(owner.multiplyUnsafe(challenge)).isTorsionFree();
  } catch {
    return false;
  }
}
