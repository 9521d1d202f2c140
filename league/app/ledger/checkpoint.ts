/** Checkpoints (c2sp.org/tlog-checkpoint), and receipts under them (c2sp.org/tlog-proof). */

import { sha256 } from "@noble/hashes/sha2.js";
import { concat, equal, fromBase64, toBase64, utf8 } from "./bytes.ts";
import { Corrupt } from "./errors.ts";
import { isSignature } from "./keys.ts";
import { checkInclusion, HASH_BYTES, leafHash, type TreeHead } from "./merkle.ts";

export const MAX_CHECKPOINT_BYTES = 131_072;
export const MAX_RECEIPT_BYTES = 262_144;
const RECEIPT_HEADER = "c2sp.org/tlog-proof@v1";
const COUNT = /^(0|[1-9][0-9]{0,17})$/;
/** Unicode's White_Space above the controls is listed, since `\s` is another set. */
const SIGNATURE_LINE = /^— ([^ \n\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000+]+) ([!-~]+)$/;

export interface SignatureLine {
  name: string;
  id: Uint8Array;
  signature: Uint8Array;
}

/** Its size is rounded above 2^53. */
export interface Checkpoint extends TreeHead {
  origin: string;
  /** The whole file. */
  note: string;
  /** The part that is signed. */
  text: string;
  signatures: SignatureLine[];
}

export interface Receipt {
  index: number;
  record: Uint8Array;
  proof: Uint8Array[];
  checkpoint: Checkpoint;
}

/** Who signed it is for `checkSigned` to say. */
export function parseCheckpoint(bytes: Uint8Array): Checkpoint {
  const note = textOf("checkpoint", bytes, MAX_CHECKPOINT_BYTES);
  const end = note.lastIndexOf("\n\n") + 1;
  const text = note.slice(0, end);
  const lines = text.slice(0, -1).split("\n");
  const [origin, size, root] = lines;
  if (!origin || !size || !root || lines.includes("") || !COUNT.test(size) || !note.endsWith("\n")) {
    throw new Corrupt("its checkpoint is not an origin, a size, a root, a blank line and signature lines");
  }
  const signatures = note
    .slice(end + 1, -1)
    .split("\n")
    .map(parseSignatureLine);
  return { origin, size: Number(size), root: parseHash("checkpoint", root), note, text, signatures };
}

/** The line has no line end. */
export function parseSignatureLine(line: string): SignatureLine {
  const [, name, encoded = ""] = SIGNATURE_LINE.exec(line) ?? [];
  const bytes = fromBase64(encoded, "checkpoint");
  if (!name || bytes.length < 5) throw new Corrupt("its checkpoint has a malformed signature line");
  return { name, id: bytes.subarray(0, 4), signature: bytes.subarray(4) };
}

/** The algorithm is 1 for a log's signature, and 4 for a witness's (c2sp.org/signed-note). */
export function keyId(name: string, key: Uint8Array, algorithm = 1): Uint8Array {
  return sha256(concat(utf8(`${name}\n`), Uint8Array.of(algorithm), key)).subarray(0, 4);
}

/** Others may cosign. But a line with the league's name, or with the id of any key of the operator's, must be right. */
export function checkSigned(
  checkpoint: Checkpoint,
  origin: string,
  keyInForce: Uint8Array,
  allKeys: Uint8Array[],
): void {
  if (checkpoint.origin !== origin) throw new Corrupt("its checkpoint has another league's origin");
  const keys = [keyInForce, ...allKeys.filter((key) => !equal(key, keyInForce))].map((key) => ({
    key,
    id: keyId(origin, key),
  }));
  const id = keyId(origin, keyInForce);
  if (!checkpoint.signatures.some((line) => line.name === origin && equal(line.id, id))) {
    throw new Corrupt("its checkpoint is not signed by the operator's key");
  }
  const text = utf8(checkpoint.text);
  for (const line of checkpoint.signatures) {
    const signers = keys.filter((each) => equal(each.id, line.id)).map(({ key }) => key);
    if ((line.name === origin) !== signers.length > 0) {
      throw new Corrupt("its checkpoint has a signature line whose name and key do not belong together");
    }
    if (!signers.every((key) => isSignature(line.signature, text, key))) {
      throw new Corrupt("its checkpoint is not signed by the operator's key that one of its lines names");
    }
  }
}

export function formatReceipt(
  index: number,
  record: Uint8Array,
  proof: Uint8Array[],
  checkpoint: Checkpoint,
): string {
  const lines = [RECEIPT_HEADER, `extra ${toBase64(record)}`, `index ${index}`];
  return [...lines, ...proof.map(toBase64), "", checkpoint.note].join("\n");
}

/** Checks that the record is under the checkpoint. It reads neither the record nor the checkpoint's signatures. */
export function parseReceipt(bytes: Uint8Array): Receipt {
  const text = textOf("receipt", bytes, MAX_RECEIPT_BYTES);
  const end = text.indexOf("\n\n");
  const [top, header, extra = "", index = ""] = /^(.*)\nextra (.*)\nindex (.*)(?=\n)/.exec(text) ?? [];
  if (!top || header !== RECEIPT_HEADER || !COUNT.test(index) || end < 0) {
    throw new Corrupt(`its receipt does not start with ${RECEIPT_HEADER}, an extra line and an index line`);
  }
  const proof = text
    .slice(0, end)
    .split("\n")
    .slice(3)
    .map((line) => parseHash("receipt", line));
  const record = fromBase64(extra, "receipt");
  const checkpoint = parseCheckpoint(utf8(text.slice(end + 2)));
  const size = BigInt(checkpoint.text.split("\n")[1] as string);
  if (!checkInclusion(proof, BigInt(index), leafHash(record), { size, root: checkpoint.root })) {
    throw new Corrupt("its receipt's proof does not lead from its record to its checkpoint");
  }
  return { index: Number(index), record, proof, checkpoint };
}

function textOf(file: string, bytes: Uint8Array, limit: number): string {
  if (bytes.length > limit) throw new Corrupt(`its ${file} is larger than the format allows`);
  if (bytes.includes(0x0d))
    throw new Corrupt(`its ${file} has Windows line ends; copy it again, byte for byte`);
  if (bytes.some((byte) => byte < 0x20 && byte !== 0x0a))
    throw new Corrupt(`its ${file} holds a control character`);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Corrupt(`its ${file} is not UTF-8 text`);
  }
}

function parseHash(file: string, line: string): Uint8Array {
  const hash = fromBase64(line, file);
  if (hash.length !== HASH_BYTES)
    throw new Corrupt(`its ${file} has a hash that is not of ${HASH_BYTES} bytes`);
  return hash;
}
