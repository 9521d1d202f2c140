/**
 * Locks bytes until a drand round, in the format of tlock (eprint.iacr.org/2023/189): an age v1 file
 * (c2sp.org/age) whose one stanza holds the file key, encrypted to the round. The app never unlocks one.
 */

import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { bls12_381 as bls } from "@noble/curves/bls12-381.js";
import { bytesToNumberBE, numberToBytesBE, numberToBytesLE } from "@noble/curves/utils.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64nopad } from "@scure/base";
import { concat, randomBytes, toHex, utf8, viewOf } from "../ledger/bytes.ts";
import type { Chain } from "../protocol/season.ts";

const DOMAIN = "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";

/**
 * Needs no network. `secret` must fit one chunk of age's, which is 64 KiB.
 * Throws if the chain's key is at infinity or outside its group.
 */
export function lock(chain: Chain, round: number, secret: Uint8Array): Uint8Array {
  const [fileKey, nonce] = [randomBytes(16), randomBytes(16)];
  const body = base64nopad.encode(wrap(chain.public_key, round, fileKey)).replace(/.{64}/g, "$&\n");
  const header = `age-encryption.org/v1\n-> tlock ${round} ${toHex(chain.hash)}\n${body}\n---`;
  const mac = hmac(sha256, hkdf(sha256, fileKey, undefined, utf8("header"), 32), utf8(header));
  // A chunk's nonce is its number, from 0, and then 1 if it is the last.
  const cipher = chacha20poly1305(hkdf(sha256, fileKey, nonce, utf8("payload"), 32), numberToBytesBE(1, 12));
  return concat(utf8(`${header} ${base64nopad.encode(mac)}\n`), nonce, cipher.encrypt(secret));
}

/**
 * Boneh-Franklin identity-based encryption, with the round as the identity. With the round's point Q, the
 * chain's key P, the generator G, random bytes s and r = H3(s, key), the ciphertext is
 *
 *     r G  ||  s xor H2(e(r Q, P))  ||  key xor H4(s)
 */
function wrap(publicKey: Uint8Array, round: number, key: Uint8Array): Uint8Array {
  const sigma = randomBytes(16);
  const r = exponent(sigma, key);
  const point = bls.G1.hashToCurve(sha256(numberToBytesBE(round, 8)), { DST: DOMAIN });
  const { c0, c1 } = bls.pairing(point.multiply(r), bls.G2.Point.fromBytes(publicKey));
  // drand writes a pairing's twelve coefficients from the highest down.
  const coefficients = [c1, c0].flatMap((it) => [it.c2, it.c1, it.c0]).flatMap((it) => [it.c1, it.c0]);
  const shared = concat(...coefficients.map((it) => bls.fields.Fp.toBytes(it)));
  const commitment = bls.G2.Point.BASE.multiply(r).toBytes();
  return concat(commitment, mask(sigma, "IBE-H2", shared), mask(key, "IBE-H4", sigma));
}

function mask(data: Uint8Array, label: string, secret: Uint8Array): Uint8Array {
  const pad = viewOf(sha256(concat(utf8(label), secret)));
  return data.map((byte, place) => byte ^ pad.getUint8(place));
}

/** H3: draws 255-bit numbers until one is below the group's order. */
function exponent(sigma: Uint8Array, key: Uint8Array): bigint {
  const seed = sha256(concat(utf8("IBE-H3"), sigma, key));
  for (let attempt = 1; ; attempt++) {
    const draw = sha256(concat(numberToBytesLE(attempt, 2), seed));
    const number = bytesToNumberBE(draw.map((byte, place) => (place ? byte : byte >> 1)));
    if (number < bls.fields.Fr.ORDER) return number;
  }
}
