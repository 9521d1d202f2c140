import type { LogRecord } from "../ledger/records.ts";
import type { SignedBoard } from "../protocol/boards.ts";
import type { State } from "../protocol/state.ts";
import type { Blobs } from "../protocol/turn.ts";
import type { Observer, Replayed } from "./replayed.ts";
import type { Caution } from "./verification.ts";

export class Cautions implements Observer {
  observe(_record: LogRecord, _state: State, _blobs: Blobs): void {}

  async find(
    _log: Replayed,
    _recomputed: { record: number; board: SignedBoard }[],
    _now: number,
  ): Promise<Caution[]> {
    return [];
  }
}
