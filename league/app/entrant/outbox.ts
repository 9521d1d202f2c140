/**
 * The parcels that this device has made, and what became of each.
 *
 * A parcel is kept before it is sent, so a lost reply or a closed tab loses nothing. Those that wait count as if
 * they had been taken. A new one carries the statements that it needs from them, so it stands alone.
 */

import * as v from "valibot";
import { fromBase64, toBase64 } from "../ledger/bytes.ts";
import { decode, encode } from "../ledger/codec.ts";
import { Refused } from "../ledger/errors.ts";
import type { Signed } from "../ledger/records.ts";
import type { Snapshot } from "../protocol/replay.ts";
import { State } from "../protocol/state.ts";
import { step } from "../protocol/step.ts";
import { checkpointOf, type Evidence, Receipt } from "./evidence.ts";
import { holds, Parcel, parcelId } from "./parcel.ts";
import type { Store } from "./store.ts";

/** Beyond this, older parcels that have a receipt are forgotten. `Evidence` has the receipts. */
const KEPT_BYTES = 2 ** 20;
const MOST_CARRIED_REVEALS = 50;

const Item = v.object({
  id: v.string(),
  parcel: Parcel,
  /** Whether it was saved as a file. */
  saved: v.boolean(),
  receipt: v.nullable(Receipt),
  /** The operator's word that it was refused, with the reason. */
  refusal: v.nullable(v.string()),
});
export type Item = v.InferOutput<typeof Item>;

export interface Fate extends Item {
  /**
   * `in`: the log holds it. `promised`: it has a receipt for a record beyond the end of the log.
   * `dropped`: the log contradicts its receipt. `expired`: the rules no longer allow it.
   */
  status: "in" | "promised" | "dropped" | "waiting" | "refused" | "expired";
  /** Why the rules would refuse it now. */
  reason: string | null;
  /** Whether it is not in the log, and may yet be taken. */
  isPending: boolean;
  /** Whether a later parcel holds all of it, and so speaks for it. */
  isReplaced: boolean;
}

export interface Review {
  preview: Preview;
  fates: Fate[];
}

/** The league as it would be, if statements were appended now. */
class Preview {
  readonly state: State;
  readonly taken: Signed[] = [];

  constructor(
    readonly snapshot: Snapshot,
    readonly time: number,
  ) {
    this.state = new State(snapshot.state);
  }

  /** Takes all of them, or none, and without `keep` only tries. Gives the reason if the rules refuse one. */
  take(statements: Signed[], keep = true): string | null {
    const state = new State(this.state);
    const first = this.snapshot.log.size + this.taken.length;
    try {
      for (const [at, { statement }] of statements.entries()) {
        step(statement, { state, index: first + at, time: this.time });
      }
    } catch (error) {
      if (error instanceof Refused) return error.message;
      throw error;
    }
    if (!keep) return null;
    state.merge();
    this.taken.push(...statements);
    return null;
  }

  /**
   * With no more than it needs, because all of a parcel is refused if one statement in it is late. A reveal is
   * never late, so those that wait can come along, which spares sending a second file.
   */
  complete({ statements, blobs }: Parcel, withReveals: boolean): Parcel {
    const refusal = (earlier: Signed[]) =>
      new Preview(this.snapshot, this.time).take([...earlier, ...statements]);
    let needed = this.taken.filter(({ signature }) => signature);
    const reason = refusal(needed);
    if (reason) throw new Refused(reason);
    for (const spare of needed.toReversed()) {
      const fewer = needed.filter((each) => each !== spare);
      if (!refusal(fewer)) needed = fewer;
    }
    const reveals = this.taken.filter(
      ({ statement }) => withReveals && statement.kind === "decision-revealed",
    );
    return { statements: [...reveals.slice(0, MOST_CARRIED_REVEALS), ...needed, ...statements], blobs };
  }
}

/** It is read from the store each time, since another tab may have changed it. */
export class Outbox {
  constructor(
    private readonly store: Store,
    private readonly evidence: Evidence,
    private readonly changed: () => void,
  ) {}

  add(parcel: Parcel): string {
    const id = parcelId(parcel);
    const items = this.read();
    const earlier = items.find((each) => each.id === id);
    const item = { id, parcel, saved: false, receipt: null, ...earlier, refusal: null };
    this.write([...items.filter((each) => each !== earlier), item]);
    this.changed();
    return id;
  }

  update(id: string, changes: Partial<Item>): void {
    this.amend(id, changes);
    this.changed();
  }

  remove(id: string): void {
    this.write(this.read().filter((item) => item.id !== id));
    this.changed();
  }

  review(snapshot: Snapshot, time: number): Review {
    const preview = new Preview(snapshot, time);
    const fates = this.read().map((item) => this.fateOf(item, preview));
    for (const [at, fate] of fates.entries()) {
      fate.isReplaced = fates.slice(at + 1).some((later) => replaces(later, fate));
    }
    return { preview, fates };
  }

  private fateOf(item: Item, preview: Preview): Fate {
    const { log } = preview.snapshot;
    const { receipt, refusal, parcel } = item;
    const fate = (status: Fate["status"], reason: string | null = null) => {
      return {
        ...item,
        status,
        reason,
        isPending: status !== "in" && (reason ?? refusal) === null,
        isReplaced: false,
      };
    };
    // A receipt was taken only if its checkpoint held every statement.
    if (receipt && log.extends(checkpointOf(receipt))) return fate("in");
    const indexes = parcel.statements.map(({ statement }) => log.find(statement));
    if (!indexes.includes(-1)) {
      const index = Math.max(...indexes);
      const found = { index, text: log.receipt(index) };
      this.evidence.keepReceipt(found, log);
      this.amend(item.id, { receipt: found });
      return { ...fate("in"), receipt: found };
    }
    const taken = { statements: preview.taken, blobs: [] };
    const lacking = parcel.statements.filter((each, at) => indexes[at] === -1 && !holds(taken, each));
    const reason = preview.take(lacking, refusal === null);
    if (receipt) return fate(checkpointOf(receipt).size > log.size ? "promised" : "dropped", reason);
    return fate(refusal === null ? (reason === null ? "waiting" : "expired") : "refused", reason);
  }

  private amend(id: string, changes: Partial<Item>): void {
    const items = this.read();
    if (items.some((item) => item.id === id)) {
      this.write(items.map((item) => (item.id === id ? { ...item, ...changes } : item)));
    }
  }

  private read(): Item[] {
    const text = this.store.get("outbox");
    return text === null ? [] : decode(v.array(Item), fromBase64(text));
  }

  private write(items: Item[]): void {
    let size = 0;
    const kept = items.toReversed().filter((item, age) => {
      size += encode(item).length;
      return !item.receipt || size <= KEPT_BYTES || age === 0;
    });
    this.store.set("outbox", toBase64(encode(kept.reverse())));
  }
}

function replaces(later: Fate, earlier: Fate): boolean {
  const isAsGood = later.isPending || !(earlier.isPending || earlier.receipt);
  return isAsGood && earlier.parcel.statements.every((each) => holds(later.parcel, each));
}
