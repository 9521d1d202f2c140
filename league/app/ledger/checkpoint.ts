/** Checkpoints (c2sp.org/tlog-checkpoint), and receipts under them (c2sp.org/tlog-proof). */

import { sha256 } from "@noble/hashes/sha2.js";
import { concat, equal, fromBase64, toBase64, utf8 } from "./bytes.ts";
import { Corrupt } from "./errors.ts";
import { isSignature } from "./keys.ts";
import type { TreeHead } from "./merkle.ts";

export const MAX_CHECKPOINT_BYTES = 131_072;

export interface Checkpoint extends TreeHead {
  origin: string;
  /** The whole file. */
  note: string;
  /** The part that is signed. */
  text: string;
  signatures: { name: string; id: Uint8Array; signature: Uint8Array }[];
}

export function parseCheckpoint(note: string): Checkpoint {
  const end = note.lastIndexOf("\n\n") + 1;
  const text = note.slice(0, end);
  const lines = note.slice(end + 1).split("\n");
  const [, origin, size, root] = /^([^\n]+)\n([1-9][0-9]{0,14})\n([^\n]{44})\n/.exec(text) ?? [];
  if (!origin || !size || !root || text.includes("\n\n") || lines.pop() !== "") {
    throw new Corrupt("its checkpoint is malformed");
  }
  const signatures = lines.map((line) => {
    const [, name, encoded] = /^— ([^\s+]+) (\S{8,})$/.exec(line) ?? [];
    if (!name || !encoded) throw new Corrupt("its checkpoint has a malformed signature line");
    const bytes = fromBase64(encoded);
    return { name, id: bytes.subarray(0, 4), signature: bytes.subarray(4) };
  });
  return { origin, size: Number(size), root: fromBase64(root), note, text, signatures };
}

export function checkSigned(checkpoint: Checkpoint, origin: string, key: Uint8Array): void {
  const id = sha256(concat(utf8(`${origin}\n\x01`), key)).subarray(0, 4);
  const line = checkpoint.signatures.find((each) => each.name === origin && equal(each.id, id));
  if (checkpoint.origin !== origin || !line || !isSignature(line.signature, utf8(checkpoint.text), key)) {
    throw new Corrupt("its checkpoint is not signed by the operator's key");
  }
}

export function formatReceipt(
  index: number,
  record: Uint8Array,
  proof: Uint8Array[],
  checkpoint: Checkpoint,
): string {
  const lines = ["c2sp.org/tlog-proof@v1", `extra ${toBase64(record)}`, `index ${index}`];
  return [...lines, ...proof.map(toBase64), "", checkpoint.note].join("\n");
}
