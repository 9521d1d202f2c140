/** Applies a published log's records to a state, in order. */

import { readBlob } from "../ledger/blobs.ts";
import { toHex } from "../ledger/bytes.ts";
import { type Checkpoint, checkSigned } from "../ledger/checkpoint.ts";
import { Corrupt, LeagueError, Missing, Refused } from "../ledger/errors.ts";
import type { Log } from "../ledger/log.ts";
import { checkSignature, type LogRecord } from "../ledger/records.ts";
import type { Source } from "../ledger/sources.ts";
import type { Reader } from "./reader.ts";
import type { State } from "./state.ts";
import { setsOperatorKey, step } from "./step.ts";
import { BLOB_KEYS, type Blobs } from "./turn.ts";

const BLOBS_AT_ONCE = 4;

export interface Snapshot {
  log: Log;
  state: State;
}

/** The first record of a log is not that of the league that was asked for. */
export class OtherLeague extends Corrupt {}

/** A record that may not stand where it does. */
export class Broken extends Corrupt {
  constructor(
    index: number,
    override readonly cause: LeagueError,
  ) {
    super(`record ${index} breaks the rules (${cause.message.replace(/\.$/, "")})`, index);
  }
}

export interface Replay {
  source: Source;
  state: State;
  /** The league id in hex, if the reader has one. */
  id?: string;
  /** With one, every rule is applied. */
  reader?: Reader;
  /** Is shown each record, with the state that it led to. */
  observe?(record: LogRecord, state: State, blobs: Blobs): void;
}

export async function replay(records: LogRecord[], { source, state, id, reader, observe }: Replay) {
  const keys = reader ? BLOB_KEYS : (["rules"] as const);
  const read = (digest: Uint8Array) => reader?.blobs.read(source, digest) ?? readBlob(source, digest);
  const unread = records.filter((record) => namedBlobs(record, keys).length);
  const reading = new Map<LogRecord, Promise<Blobs | LeagueError>>();
  for (const record of records) {
    const { index, hash } = record;
    if (index === 0 && id !== undefined && toHex(hash) !== id) {
      throw new OtherLeague(`its id is ${toHex(hash)}, and you asked for the league ${id}`);
    }
    for (const next of unread.splice(0, BLOBS_AT_ONCE - reading.size)) {
      reading.set(next, readBlobs(read, namedBlobs(next, keys)));
    }
    const blobs = reading.has(record) ? await reading.get(record) : undefined;
    reading.delete(record);
    if (blobs instanceof LeagueError) throw blamed(index, blobs);
    applyRecord(state, record, blobs, reader);
    observe?.(record, state, blobs ?? {});
  }
}

type Named = { key: keyof Blobs; digest: Uint8Array };

function namedBlobs({ statement }: LogRecord, keys: readonly (keyof Blobs)[]): Named[] {
  const named: Named[] = [];
  for (const key of keys) {
    const digest = (statement.body as Blobs)[key];
    if (digest instanceof Uint8Array && digest.length === 32) named.push({ key, digest });
  }
  return named;
}

/** A fault is given and not thrown, since it may wait unheeded while earlier records are applied. */
async function readBlobs(
  read: (digest: Uint8Array) => Promise<Uint8Array>,
  named: Named[],
): Promise<Blobs | LeagueError> {
  const blobs: Blobs = {};
  try {
    // No event has more than two.
    for (const { key, digest } of named.slice(0, 2)) blobs[key] = await read(digest);
  } catch (error) {
    if (error instanceof LeagueError) return error;
    throw error;
  }
  return blobs;
}

function blamed(index: number, error: LeagueError): LeagueError {
  if (error instanceof Missing) return new Missing(error.message, index);
  return error instanceof Corrupt ? new Corrupt(error.message, index) : error;
}

/** A verifier has checked each signature. For an entrant, the checkpoint's stands for all but those that say whose it must be. */
export function applyRecord(state: State, record: LogRecord, blobs?: Blobs, reader?: Reader): void {
  const { index, time, hash, statement } = record;
  if (!reader && setsOperatorKey(statement)) checkSignature(record);
  try {
    step(statement, { state, index, time, hash, blobs, reader });
  } catch (error) {
    throw error instanceof Refused || error instanceof Corrupt ? new Broken(index, error) : error;
  }
}

/** The key that was in force after the checkpoint's last record must have signed it. */
export function checkOperator({ league }: State, checkpoint: Checkpoint): void {
  const eras = [...league.earlier, league];
  const { key } = eras.findLast(({ since }) => since < checkpoint.size) ?? eras[0] ?? league;
  const keys = eras.map((era) => era.key);
  checkSigned(checkpoint, league.origin, key, keys);
}
