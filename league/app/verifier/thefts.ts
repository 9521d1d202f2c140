/** The records that a key signed after its owner says that it was stolen. */

import { equal } from "../ledger/bytes.ts";
import type { LogRecord } from "../ledger/records.ts";
import type { State } from "../protocol/state.ts";
import type { Observer } from "./replayed.ts";

export class Thefts implements Observer {
  private readonly flagged: number[] = [];
  /** By owner, the records that her key in force has signed. */
  private readonly signed = new Map<string | null | undefined, { key: Uint8Array; records: number[] }>();

  observe({ index, statement: { key } }: LogRecord, state: State): void {
    if (!key) return;
    const owner = state.owner(key);
    const before = this.signed.get(owner);
    if (before && equal(before.key, key)) {
      before.records.push(index);
      return;
    }
    const good = (owner ? state.entrant(owner) : state.league).earlier.at(-1)?.compromisedAfter ?? Infinity;
    for (const record of before?.records ?? []) if (record > good) this.flagged.push(record);
    this.signed.set(owner, { key, records: [index] });
  }

  get records(): number[] {
    return this.flagged.toSorted((one, other) => one - other);
  }
}
