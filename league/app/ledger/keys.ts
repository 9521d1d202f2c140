/** Ed25519, which accepts exactly the signatures that libsodium does (docs/format.md, Hashes and signatures). */

import type { EdwardsPoint } from "@noble/curves/abstract/edwards.js";
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { concat, equal, fromBase64, toHex } from "./bytes.ts";
import { digest } from "./hashing.ts";

const { Point } = ed25519;
const MAX_CACHED_KEYS = 100_000;
/** The base point is its key and its message. Its R has a part of order 2, so it holds only with the cofactor. */
const COFACTORED = "lZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZlVTY1rBdeOnk9uWafjlBEqXvDkzDYVjQGZ1HSmHz3uCQ==";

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

interface PublicKey {
  point: EdwardsPoint;
  isTorsionFree?: boolean;
  imported?: Promise<CryptoKey>;
}

const cache = new Map<string, PublicKey>();

/** Null unless the bytes are the canonical encoding of a point that is not of small order. */
function publicKey(bytes: Uint8Array): PublicKey | null {
  const name = toHex(bytes);
  let key = cache.get(name);
  if (key) return key;
  try {
    key = { point: Point.fromBytes(bytes) };
  } catch {
    return null;
  }
  if (key.point.isSmallOrder()) return null;
  if (cache.size === MAX_CACHED_KEYS) cache.clear();
  cache.set(name, key);
  return key;
}

function hasPrimeOrder(key: PublicKey): boolean {
  key.isTorsionFree ??= key.point.isTorsionFree();
  return key.isTorsionFree;
}

/** Whether a key may enter a league: it is a point of prime order, in its canonical encoding. */
export function isLeagueKey(bytes: Uint8Array): boolean {
  const key = publicKey(bytes);
  return key !== null && hasPrimeOrder(key);
}

/** noble's own `verify` has the cofactor in its equation, so this asks it whether R = S B - k A. */
export function isSignature(signature: Uint8Array, message: Uint8Array, bytes: Uint8Array): boolean {
  const key = publicKey(bytes);
  if (!key || signature.length !== 64) return false;
  const r = signature.subarray(0, 32);
  const s = bytesToNumberLE(signature.subarray(32));
  if (s >= Point.Fn.ORDER) return false;
  const k = Point.Fn.create(bytesToNumberLE(sha512(concat(r, bytes, message))));
  const expected = Point.BASE.multiplyUnsafe(s).subtract(key.point.multiplyUnsafe(k));
  return equal(expected.toBytes(), r) && !expected.isSmallOrder();
}

let isPlatformStrict: Promise<boolean> | undefined;

/**
 * A quicker check, by WebCrypto. True means that `isSignature` holds. False proves nothing: ask `isSignature`.
 *
 * Platforms differ at the edges, so one is believed only if its equation lacks the cofactor, and only about a key
 * of prime order. R then lies in the same group, where the only point of small order is the one with y = 1.
 */
export async function platformAccepts(
  signature: Uint8Array,
  message: Uint8Array,
  bytes: Uint8Array,
): Promise<boolean> {
  isPlatformStrict ??= probePlatform();
  const key = (await isPlatformStrict) && publicKey(bytes);
  if (!key || !hasPrimeOrder(key) || signature.length !== 64) return false;
  const y = BigInt.asUintN(255, bytesToNumberLE(signature.subarray(0, 32)));
  if (y === 1n || y >= Point.Fp.ORDER || bytesToNumberLE(signature.subarray(32)) >= Point.Fn.ORDER)
    return false;
  try {
    key.imported ??= importKey(bytes);
    return await verify(await key.imported, signature, message);
  } catch {
    return false;
  }
}

/** A page on plain HTTP has no `crypto.subtle`, and an older browser's has no Ed25519. */
async function probePlatform(): Promise<boolean> {
  const base = Point.BASE.toBytes();
  try {
    return !(await verify(await importKey(base), fromBase64(COFACTORED), base));
  } catch {
    return false;
  }
}

function importKey(bytes: Uint8Array): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", bytes as BufferSource, "Ed25519", false, ["verify"]);
}

function verify(key: CryptoKey, signature: Uint8Array, message: Uint8Array): Promise<boolean> {
  return crypto.subtle.verify("Ed25519", key, signature as BufferSource, message as BufferSource);
}
