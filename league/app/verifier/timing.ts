import type { LogRecord } from "../ledger/records.ts";
import type { State } from "../protocol/state.ts";
import type { Observer, Replayed } from "./replayed.ts";
import type { Contradiction, Finding } from "./verification.ts";

export class Timing implements Observer {
  constructor(_policy: string | undefined) {}

  observe(_record: LogRecord, _state: State): void {}

  check(_log: Replayed, _now: number): { finding: Finding | null; contradictions: Contradiction[] } {
    return { finding: null, contradictions: [] };
  }
}
