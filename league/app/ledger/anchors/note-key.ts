/** Verifier keys (c2sp.org/signed-note), which name the signers of a checkpoint. */

import { equal, fromBase64, toHex, utf8 } from "../bytes.ts";
import { type Checkpoint, keyId } from "../checkpoint.ts";
import { BadInput, Corrupt, oneLine } from "../errors.ts";
import { isLeagueKey, isSignature } from "../keys.ts";

export const ED25519 = 1;
export const COSIGNATURE_V1 = 4;
export const ML_DSA_44 = 6;
const ML_DSA_KEY_BYTES = 1_312;
/** A name holds no plus sign, but base64 may. */
const VERIFIER_KEY = /^([^\p{White_Space}\p{Cs}+]+)\+([0-9a-fA-F]{8})\+(.+)$/u;

export interface NoteKey {
  name: string;
  id: Uint8Array;
  algorithm: number;
  key: Uint8Array;
}

export function parseKey(text: string): NoteKey {
  const [, name = "", given = "", encoded = ""] = VERIFIER_KEY.exec(text) ?? [];
  let bytes: Uint8Array = new Uint8Array();
  try {
    bytes = fromBase64(encoded);
  } catch {
    // It is refused below, with a remedy.
  }
  const [algorithm] = bytes;
  const key = bytes.subarray(1);
  if (algorithm === undefined || !key.length) {
    throw new BadInput(`"${oneLine(text, 60)}" is not a verifier key. Write it whole, as NAME+ID+BASE64.`);
  }
  const id = keyId(name, key, algorithm);
  const fault = (cause: string) => new BadInput(`the key of ${oneLine(name)} ${cause}`);
  if (toHex(id) !== given.toLowerCase()) throw fault("has an ID that does not match it. Copy it again.");
  if ((algorithm === ED25519 || algorithm === COSIGNATURE_V1) && !isLeagueKey(key)) {
    throw fault("is not a sound Ed25519 key. Ask its owner for another.");
  }
  if (algorithm === ML_DSA_44 && key.length !== ML_DSA_KEY_BYTES) {
    throw fault("is not a whole ML-DSA-44 key. Ask its owner for another.");
  }
  return { name, id, algorithm, key };
}

/** Whether a log's key signed under the checkpoint's origin. A line that names the key and is false is `Corrupt`. */
export function isSignedBy({ origin, text, signatures }: Checkpoint, key: Uint8Array): boolean {
  const id = keyId(origin, key);
  const lines = signatures.filter((line) => line.name === origin && equal(line.id, id));
  if (!lines.every(({ signature }) => isSignature(signature, utf8(text), key))) {
    throw new Corrupt("its signature does not match its text");
  }
  return lines.length > 0;
}
