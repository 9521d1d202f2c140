/** Deterministic CBOR, in which each value has one encoding. */

import * as cbor from "cborg";
import * as v from "valibot";
import { equal } from "./bytes.ts";
import { Corrupt } from "./errors.ts";

export const Bytes = v.custom<Uint8Array>((value) => value instanceof Uint8Array, "expected bytes");
export const Hash = bytesOf(32);
export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const Time = v.pipe(Count, v.maxValue(253402300799));

export function bytesOf(length: number) {
  return v.pipe(
    Bytes,
    v.check((bytes) => bytes.length === length, `expected ${length} bytes`),
  );
}

export function encode(value: unknown): Uint8Array {
  return cbor.encode(value);
}

export function decode<T>(shape: v.GenericSchema<unknown, T>, bytes: Uint8Array): T {
  let value: unknown;
  try {
    value = cbor.decode(bytes, { allowIndefinite: false, allowUndefined: false });
  } catch {
    throw new Corrupt("it is not CBOR");
  }
  if (!equal(encode(value), bytes)) throw new Corrupt("it is not in the one encoding that its value has");
  return parse(shape, value);
}

export function parse<T>(shape: v.GenericSchema<unknown, T>, value: unknown): T {
  const result = v.safeParse(shape, value, { abortEarly: true });
  if (result.success) return result.output;
  throw new Corrupt(`its ${v.getDotPath(result.issues[0])?.slice(0, 100) ?? "value"} has the wrong form`);
}
