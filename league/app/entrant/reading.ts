/** An entrant's quick reading of a league. It checks the chain and the checkpoint, and no price or board. */

import type { Checkpoint } from "../ledger/checkpoint.ts";
import { Corrupt } from "../ledger/errors.ts";
import { Log, type Progress, readCheckpoint } from "../ledger/log.ts";
import type { Source } from "../ledger/sources.ts";
import { checkOperator, OtherLeague, replay, type Snapshot } from "../protocol/replay.ts";
import { State } from "../protocol/state.ts";

export interface Reading {
  /** The league id in hex, if the reader has one. */
  id?: string;
  /** What was read before. Only the records after it are read. */
  known?: Snapshot;
  progress?: Progress;
}

export async function readLeague(source: Source, { id, known, progress }: Reading): Promise<Snapshot> {
  const checkpoint = await readCheckpoint(source);
  // A cache may send an earlier checkpoint.
  if (known?.log.extends(checkpoint)) return known;
  try {
    return await readUnder(checkpoint, source, { id, known, progress }, false);
  } catch (error) {
    if (!(error instanceof Corrupt) || error instanceof OtherLeague) throw error;
    // The operator may have replaced the history, and a cache may hold tiles of the old one.
    return readUnder(checkpoint, source, { id, progress }, true);
  }
}

async function readUnder(checkpoint: Checkpoint, source: Source, reading: Reading, fresh: boolean) {
  const { id, known, progress } = reading;
  const log = new Log(checkpoint, known?.log);
  const state = known?.state.copy() ?? new State();
  const options = { thorough: false, fresh };
  for await (const records of log.read(source, options)) {
    await replay(records, { source, state, id });
    progress?.((records.at(-1)?.index ?? 0) + 1, log.size);
  }
  await log.checkTree(source, options);
  checkOperator(state, checkpoint);
  return { log, state };
}
