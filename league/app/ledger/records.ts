/** Statements, which authors sign, and records, which place them in the hash chain. */

import * as v from "valibot";
import { concat, equal } from "./bytes.ts";
import { readValue } from "./cbor.ts";
import { AnyMap, bytesOf, Count, encode, exact, Hash, parse, Time } from "./codec.ts";
import { Corrupt } from "./errors.ts";
import { digest, prefix } from "./hashing.ts";
import { isSignature, platformAccepts, type Signer } from "./keys.ts";

export const MAX_RECORD_BYTES = 65_535;
const VERSION = 1;
/** Of a signed record, all that comes before its statement but the values of `time` and `index`. */
const ENVELOPE_BYTES = 137;

const Statement = exact({
  version: v.literal(VERSION),
  league: Hash,
  kind: v.pipe(v.string(), v.regex(/^[a-z-]{1,40}$/)),
  key: v.nullable(Hash),
  after: v.nullable(Hash),
  body: AnyMap as v.GenericSchema<unknown>,
});
export const Signed = exact({ statement: Statement, signature: v.nullable(bytesOf(64)) });
const Fields = exact({ ...Signed.entries, index: Count, prev: Hash, time: Time });

export type Statement = v.InferOutput<typeof Statement>;
export type Signed = v.InferOutput<typeof Signed>;
export interface LogRecord extends v.InferOutput<typeof Fields> {
  hash: Uint8Array;
  raw: Uint8Array;
}

/** What the next record must follow. */
export interface Head {
  size: number;
  hash: Uint8Array;
  time: number;
}

/** Checks a record's form, and not its signature. */
export function parseRecord(raw: Uint8Array): LogRecord {
  if (raw.length > MAX_RECORD_BYTES) throw new Corrupt("it is larger than a record may be");
  const value = readValue(raw);
  const version = (value as { statement?: { version?: unknown } } | null)?.statement?.version;
  if (typeof version === "number" && version > VERSION) {
    throw new Corrupt(`it is in format ${version}, and this app knows format ${VERSION}; use a newer one`);
  }
  const { index, prev, time, statement, signature } = parse(Fields, value);
  return { index, prev, time, statement, signature, hash: recordHash(raw), raw };
}

function recordHash(raw: Uint8Array): Uint8Array {
  return digest("record", raw);
}

export function checkLink(head: Head, { index, prev, time, statement: { after } }: LogRecord): void {
  const fault = (cause: string) => new Corrupt(`record ${head.size} ${cause}`, head.size);
  if (index !== head.size) throw fault(`calls itself record ${index}`);
  if (!equal(prev, head.hash)) throw fault("does not name the hash of the record before it");
  if (time < head.time) throw fault("has an earlier time than the record before it");
  if (after && !equal(after, head.hash)) throw fault("was signed to follow another record");
}

/** An entrant's statement. A reveal has no signer, since it must match a commitment. */
export function sign(league: Uint8Array, kind: string, body: unknown, signer?: Signer): Signed {
  const statement: Statement = {
    version: VERSION,
    league,
    kind,
    key: signer?.key ?? null,
    after: null,
    body,
  };
  return { statement, signature: signer?.sign(concat(prefix("statement"), encode(statement))) ?? null };
}

export function checkSignature(record: LogRecord): void {
  const { statement, signature, index } = record;
  const { key } = statement;
  if (key && signature ? !isSignature(signature, messageOf(record), key) : key || signature) {
    throw new Corrupt(`record ${index} has a false signature`, index);
  }
}

/** A signature, its message and its key. An unsigned record has none. */
export type ToCheck = [Uint8Array, Uint8Array, Uint8Array] | null;

export function toCheck(record: LogRecord): ToCheck {
  const { statement, signature } = record;
  return statement.key && signature ? [signature, messageOf(record), statement.key] : null;
}

/** For each, true if the platform has shown that `checkSignature` would pass. False proves nothing. */
export function precheck(signed: ToCheck[]): Promise<boolean[]> {
  return Promise.all(signed.map((each) => each !== null && platformAccepts(...each)));
}

/** `statement` is a record's last key, so the bytes that were signed are the end of the record. */
function messageOf({ raw, time, index }: LogRecord): Uint8Array {
  return concat(prefix("statement"), raw.subarray(ENVELOPE_BYTES + encodedBytes(time) + encodedBytes(index)));
}

function encodedBytes(count: number): number {
  return count < 24 ? 1 : count < 2 ** 8 ? 2 : count < 2 ** 16 ? 3 : count < 2 ** 32 ? 5 : 9;
}
