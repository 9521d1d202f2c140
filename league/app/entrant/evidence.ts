/** What the operator has signed for this device. It is kept whatever becomes of the log, and holds no secret. */

import * as v from "valibot";
import { utf8 } from "../ledger/bytes.ts";
import { type Checkpoint, parseCheckpoint } from "../ledger/checkpoint.ts";
import { Count } from "../ledger/codec.ts";
import type { Log } from "../ledger/log.ts";
import type { Store } from "./store.ts";

/** Of the receipts that the log still bears out, and so can give again, only the newest are kept. */
const MOST_RECEIPTS = 100;

export const Receipt = v.object({ index: Count, text: v.string() });
export type Receipt = v.InferOutput<typeof Receipt>;

export function checkpointOf({ text }: Receipt): Checkpoint {
  return parseCheckpoint(utf8(text.slice(text.indexOf("\n\n") + 2)));
}

export class Evidence {
  constructor(private readonly store: Store) {}

  /** The latest, or else the first that the log has failed to bear out. */
  get checkpoint(): Checkpoint | null {
    const note = this.store.get("checkpoint");
    return note === null ? null : parseCheckpoint(utf8(note));
  }

  get receipts(): Receipt[] {
    return v.parse(v.array(Receipt), JSON.parse(this.store.get("receipts") ?? "[]"));
  }

  keepCheckpoint(checkpoint: Checkpoint, log: Log): void {
    const held = this.checkpoint;
    if (!held || (log.extends(held) && checkpoint.size > held.size))
      this.store.set("checkpoint", checkpoint.note);
  }

  keepReceipt(receipt: Receipt, log: Log): void {
    const all = [...this.receipts.filter(({ text }) => text !== receipt.text), receipt];
    const kept = all.filter(
      (each, at) => at >= all.length - MOST_RECEIPTS || !log.extends(checkpointOf(each)),
    );
    this.store.set("receipts", JSON.stringify(kept));
    this.keepCheckpoint(checkpointOf(receipt), log);
  }
}
