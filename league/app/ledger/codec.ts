/** Values in deterministic CBOR, and the schemas that give them their form. */

import * as cbor from "cborg";
import * as v from "valibot";
import { utf8 } from "./bytes.ts";
import { readValue } from "./cbor.ts";
import { Corrupt, oneLine } from "./errors.ts";

export const MAX_TIME = 253_402_300_799;

export const Bytes = v.custom<Uint8Array>((value) => value instanceof Uint8Array);
export const Hash = bytesOf(32);
export const Time = within(0, MAX_TIME);
/** Any integer of 64 bits. */
export const Int = v.pipe(
  v.custom<number | bigint>(isInt),
  v.transform((value) => BigInt(value)),
);
/** From 0 to 2^63 - 1. It is rounded above 2^53. */
export const Count = v.pipe(
  v.custom<number | bigint>((value) => isInt(value) && value >= 0),
  v.transform((value): number => Number(value)),
);
/** Any map, which is not looked into. */
export const AnyMap = v.custom<Record<string, unknown>>(isMap);
const Nothing = v.never();

function isInt(value: unknown): value is number | bigint {
  return typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function bytesOf(length: number) {
  return v.custom<Uint8Array>((value) => value instanceof Uint8Array && value.length === length);
}

/** An integer from `least` to `most`, which are both below 2^53. */
export function within(least: number, most: number) {
  return v.custom<number>(
    (value) => typeof value === "number" && Number.isInteger(value) && least <= value && value <= most,
  );
}

/** A map with exactly these keys. valibot's `strictObject` lets through a key that every object inherits. */
export function exact<const T extends v.ObjectEntries>(entries: T): v.ObjectSchema<T, undefined> {
  const object = v.object(entries);
  const fits = (value: unknown) =>
    isMap(value) && Object.keys(value).every((key) => Object.hasOwn(entries, key));
  return {
    ...object,
    "~run": (data, config) => (fits(data.value) ? object : Nothing)["~run"](data, config),
  } as typeof object;
}

/** A map with any keys, in the order of its encoding. valibot's `record` drops keys such as `constructor`. */
export function mapOf<K extends v.GenericSchema<string, unknown>, V extends v.GenericSchema>(
  key: K,
  value: V,
) {
  return v.pipe(
    AnyMap,
    v.transform((map): unknown => new Map(inOrder(Object.keys(map)).map((name) => [name, map[name]]))),
    v.map(key, value) as v.GenericSchema<unknown, Map<v.InferOutput<K>, v.InferOutput<V>>>,
  );
}

/** An object lists keys such as "7" first, whatever the order in which it was given them. */
function inOrder(keys: string[]): string[] {
  const compare = (a: Uint8Array, b: Uint8Array) =>
    a.length - b.length || a.reduce((order, byte, at) => order || byte - (b[at] as number), 0);
  return /^\d+$/.test(keys[0] ?? "") ? keys.sort((a, b) => compare(utf8(a), utf8(b))) : keys;
}

/** A map may be an object or a `Map`, and an integer a number or a bigint. */
export function encode(value: unknown): Uint8Array {
  return cbor.encode(value);
}

export function decode<T>(shape: v.GenericSchema<unknown, T>, bytes: Uint8Array): T {
  return parse(shape, readValue(bytes));
}

const FIRST_FAULT = { abortEarly: true };

export function parse<T>(shape: v.GenericSchema<unknown, T>, value: unknown): T {
  const result = v.safeParse(shape, value, FIRST_FAULT);
  if (result.success) return result.output;
  throw new Corrupt(`its ${oneLine(v.getDotPath(result.issues[0]) ?? "value")} has the wrong form`);
}
