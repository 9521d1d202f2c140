/** Cosignatures (c2sp.org/tlog-cosignature): a big-endian time in seconds, then a signature over it and a checkpoint. */

import * as v from "valibot";
import { equal, toBase64, utf8, viewOf } from "../bytes.ts";
import { parseSignatureLine, type SignatureLine } from "../checkpoint.ts";
import { Time } from "../codec.ts";
import type { TreeHead } from "../merkle.ts";
import type { NoteKey } from "./note-key.ts";
import type { Policy } from "./policy.ts";

const TIME_BYTES = 8;

export interface Cosignature {
  /** Its name in the policy. */
  witness: string;
  key: NoteKey;
  time: number;
  signature: Uint8Array;
}

/** Null unless the line names one witness of the policy, and a time. Its signature is not checked. */
export function readCosignature(evidence: Uint8Array, policy: Policy): Cosignature | null {
  let line: SignatureLine;
  try {
    line = parseSignatureLine(
      new TextDecoder("utf-8", { ignoreBOM: true }).decode(evidence).replace(/\n$/, ""),
    );
  } catch {
    return null;
  }
  const [named, another] = [...policy.witnesses].filter(
    ([, { name, id }]) => name === line.name && equal(id, line.id),
  );
  if (!named || another || line.signature.length < TIME_BYTES) return null;
  const time = Number(viewOf(line.signature).getBigUint64(0));
  // A cosigner that says nothing of the time writes zero, which must not pass for "before every deadline".
  if (!time || !v.is(Time, time)) return null;
  return { witness: named[0], key: named[1], time, signature: line.signature.subarray(TIME_BYTES) };
}

/** What an Ed25519 witness signs. */
export function cosignedMessage(time: number, origin: string, { size, root }: TreeHead): Uint8Array {
  return utf8(`cosignature/v1\ntime ${time}\n${origin}\n${size}\n${toBase64(root)}\n`);
}
