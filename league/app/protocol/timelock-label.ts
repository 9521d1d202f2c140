/** The label of a timelock: an age v1 file (c2sp.org/age) whose one stanza is `tlock ROUND HASH`. */

import { base64, base64nopad } from "@scure/base";
import { toHex } from "../ledger/bytes.ts";
import type { Chain } from "./season.ts";

const ARMORED =
  /^[\t-\r ]*-----BEGIN AGE ENCRYPTED FILE-----\r?\n((?:[^\r\n]{64}\r?\n)*[^\r\n]{1,64})\r?\n-----END AGE ENCRYPTED FILE-----[\t-\r ]*$/;
/** The stanza's body has 128 bytes, and a nonce and a tag follow the header. */
const HEADER =
  /^age-encryption\.org\/v1\n-> tlock (\S+) (\S+)\n(\S{64}\n\S{64}\n\S{43})\n--- (\S{43})\n.{32}/s;

/** Only the label can be checked. Whether the lock opens is known when its round has come. */
export function isLockedTo(escrow: Uint8Array, chain: Chain, round: number): boolean {
  const oneToOne = (bytes: Uint8Array) => String.fromCharCode(...bytes);
  try {
    const armored = ARMORED.exec(oneToOne(escrow))?.[1];
    const file = armored ? base64.decode(armored.replace(/\r?\n/g, "")) : escrow;
    const [, named, hash, body = "", mac = ""] = HEADER.exec(oneToOne(file)) ?? [];
    base64nopad.decode(body.replaceAll("\n", ""));
    base64nopad.decode(mac);
    return named === String(round) && hash === toHex(chain.hash);
  } catch {
    return false;
  }
}
