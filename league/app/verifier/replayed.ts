/** A log that has been read to its end under every rule. */

import type { LogRecord } from "../ledger/records.ts";
import type { Source } from "../ledger/sources.ts";
import type { Reader } from "../protocol/reader.ts";
import type { Snapshot } from "../protocol/replay.ts";
import type { State } from "../protocol/state.ts";
import type { Blobs } from "../protocol/turn.ts";

export interface Replayed extends Snapshot {
  source: Source;
  /** It holds the keys that `state` was opened with. */
  reader: Reader;
}

/** Is shown each record that the rules have accepted, with the state that it led to. */
export interface Observer {
  observe(record: LogRecord, state: State, blobs: Blobs): void;
}
