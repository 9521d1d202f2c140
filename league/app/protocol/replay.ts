/** A league as its published log has it. */

import { equal, toHex } from "../ledger/bytes.ts";
import { type Checkpoint, checkSigned } from "../ledger/checkpoint.ts";
import { parse } from "../ledger/codec.ts";
import { Corrupt, Refused } from "../ledger/errors.ts";
import { ZERO } from "../ledger/hashing.ts";
import { Log, type Progress, readCheckpoint } from "../ledger/log.ts";
import { checkSignature, type LogRecord, recordHash } from "../ledger/records.ts";
import { readBlob, type Source } from "../ledger/sources.ts";
import { SeasonOpened } from "./rules/seasons.ts";
import { State } from "./state.ts";
import { step } from "./step.ts";

export interface Snapshot {
  log: Log;
  state: State;
  /** Of the last record. */
  hash: Uint8Array;
  time: number;
}

export interface Reading {
  /** The league id in hex, if the reader has one. */
  id?: string;
  /** What was read before. Only the records after it are read. */
  known?: Snapshot;
  progress?: Progress;
}

const RECORDS_AT_ONCE = 2_000;

export async function readLeague(source: Source, { id, known, progress }: Reading): Promise<Snapshot> {
  const checkpoint = await readCheckpoint(source);
  // A cache may send an earlier checkpoint.
  if (known?.log.extends(checkpoint)) return known;
  const longer = known && checkpoint.size > known.log.size;
  const extended = longer && (await Log.read(source, checkpoint, { known: known.log }));
  if (extended) return replay(source, extended, { id, known });
  // The operator may have replaced the history, and a cache may hold tiles of the old one.
  const log =
    (await Log.read(source, checkpoint, { progress })) ??
    (await Log.read(source, checkpoint, { progress, fresh: true }));
  if (!log) throw new Corrupt("its records do not lead to its checkpoint");
  return replay(source, log, { id });
}

async function replay(source: Source, log: Log, { id, known }: Reading): Promise<Snapshot> {
  const state = known?.state.copy() ?? new State();
  let hash = known?.hash ?? ZERO;
  let time = known?.time ?? 0;
  for (let index = known?.log.size ?? 0; index < log.size; index++) {
    const record = log.record(index);
    if (record.index !== index || !equal(record.prev, hash) || record.time < time) {
      throw new Corrupt(`record ${index} does not follow the one before it`);
    }
    hash = recordHash(log.raw(index));
    time = record.time;
    if (index === 0 && id !== undefined && toHex(hash) !== id) {
      throw new Corrupt(`its id is ${toHex(hash)}, and your link is for the league ${id}`);
    }
    const { kind, body } = record.statement;
    const rules = kind === "season-opened" && (await readBlob(source, parse(SeasonOpened, body).rules));
    applyRecord(state, record, hash, rules || undefined);
    if (index % RECORDS_AT_ONCE === RECORDS_AT_ONCE - 1) await new Promise((resume) => setTimeout(resume));
  }
  checkOperator(state, log.checkpoint);
  return { log, state, hash, time };
}

/** The checkpoint's signature covers every record. So only those that say whose it must be are checked here. */
export function applyRecord(state: State, record: LogRecord, hash?: Uint8Array, rules?: Uint8Array): void {
  if (setsOperatorKey(record)) checkSignature(record);
  const { index, time, statement } = record;
  try {
    step(statement, { state, index, time, hash, rules });
  } catch (error) {
    if (!(error instanceof Refused || error instanceof Corrupt)) throw error;
    throw new Corrupt(`record ${index} breaks the rules (${error.message.replace(/\.$/, "")})`);
  }
}

export function setsOperatorKey({ statement: { kind, body } }: LogRecord): boolean {
  return (
    kind === "league-created" || (kind === "key-rotated" && !(body as { entrant?: unknown } | null)?.entrant)
  );
}

export function checkOperator(state: State, checkpoint: Checkpoint): void {
  checkSigned(checkpoint, state.league.origin, state.league.key);
}
