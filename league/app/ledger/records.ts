import * as v from "valibot";
import { concat } from "./bytes.ts";
import { Bytes, bytesOf, Count, decode, encode, Hash, Time } from "./codec.ts";
import { Corrupt } from "./errors.ts";
import { digest, prefix } from "./hashing.ts";
import { isSignature, type Signer } from "./keys.ts";

const Statement = v.strictObject({
  version: v.literal(1),
  league: Hash,
  kind: v.string(),
  key: v.nullable(Hash),
  after: v.nullable(Bytes),
  body: v.unknown(),
});
export const Signed = v.strictObject({ statement: Statement, signature: v.nullable(bytesOf(64)) });
const Fields = v.strictObject({ ...Signed.entries, index: Count, prev: Hash, time: Time });

export type Statement = v.InferOutput<typeof Statement>;
export type Signed = v.InferOutput<typeof Signed>;
export type LogRecord = v.InferOutput<typeof Fields>;

export function parseRecord(raw: Uint8Array): LogRecord {
  return decode(Fields, raw);
}

export function recordHash(raw: Uint8Array): Uint8Array {
  return digest("record", raw);
}

function messageOf(statement: Statement): Uint8Array {
  return concat(prefix("statement"), encode(statement));
}

/** An entrant's statement. A reveal has no signer, since it must match a commitment. */
export function sign(league: Uint8Array, kind: string, body: unknown, signer?: Signer): Signed {
  const statement = { version: 1 as const, league, kind, key: signer?.key ?? null, after: null, body };
  return { statement, signature: signer?.sign(messageOf(statement)) ?? null };
}

export function checkSignature({ statement, signature, index }: LogRecord): void {
  const { key } = statement;
  if (key && signature ? !isSignature(signature, messageOf(statement), key) : key || signature) {
    throw new Corrupt(`record ${index} has a false signature`);
  }
}
