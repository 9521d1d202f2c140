/** Wraps a decision's secret for the operator or a timelock, so that it opens without its entrant. */

import { hsalsa, xsalsa20poly1305 } from "@noble/ciphers/salsa.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { blake2b } from "@noble/hashes/blake2.js";
import { u8, u32 } from "@noble/hashes/utils.js";
import { concat, utf8 } from "../ledger/bytes.ts";
import { timelockRound } from "../protocol/calendar.ts";
import type { Rules } from "../protocol/season.ts";
import { type League, refuse } from "../protocol/state.ts";
import { lock } from "./timelock.ts";

export function escrow(league: League, rules: Rules, round: number, secret: Uint8Array) {
  const { seal, chain } = rules.reveal;
  if (seal === "self") return null;
  try {
    if (seal === "drand" && chain) return lock(chain, timelockRound(rules, chain, round), secret);
    const key = rules.round_keys ? rules.round_keys[round - 1] : league.sealKey;
    if (seal === "operator" && key) return sealedBox(key, secret);
  } catch {
    // The library throws at a key of low order, which would hide nothing.
  }
  return refuse(
    `The key to which round ${round} must be sealed is unsafe. Nothing was sent. Tell the operator.`,
  );
}

/** libsodium's `crypto_box_seal`. */
function sealedBox(recipient: Uint8Array, content: Uint8Array): Uint8Array {
  const { secretKey, publicKey } = x25519.keygen();
  const key = new Uint32Array(8);
  hsalsa(
    u32(utf8("expand 32-byte k")),
    u32(x25519.getSharedSecret(secretKey, recipient)),
    new Uint32Array(4),
    key,
  );
  const nonce = blake2b(concat(publicKey, recipient), { dkLen: 24 });
  return concat(publicKey, xsalsa20poly1305(u8(key), nonce).encrypt(content));
}
