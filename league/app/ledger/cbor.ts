/** Reads deterministic CBOR, and refuses every other encoding of a value (docs/format.md, Values and Bounds). */

import { Tokenizer, Type } from "cborg";
import { Corrupt, Unavailable } from "./errors.ts";

const MAX_NESTING = 16;
const MAX_VALUES = 8_000_000;
const MAX_CONTAINERS = 2_000_000;
/** Each takes 250 bytes of memory. No form in the format has room for many more than one for each round. */
const MAX_BYTE_STRINGS = 1_000_000;
/** V8 hashes a longer key by its length alone, so that many of them take quadratic time. */
const LONG_KEY = 16_383;
const MAX_LONG_KEYS = 100;
/** `strict` refuses an integer or a length that is not in its shortest form. */
const OPTIONS = { strict: true, allowIndefinite: false, allowBigInt: true, rejectInvalidUtf8: true };

/** A map comes as a plain object, and an integer as a number if that is exact and as a bigint if not. */
export function readValue(bytes: Uint8Array): unknown {
  const reader = new Reader(bytes, OPTIONS);
  const value = reader.value(0);
  if (!reader.done()) throw new Corrupt("it has bytes after its CBOR value");
  return value;
}

/** cborg builds short text a letter at a time. V8 keeps every step, at 20 times the memory, until a search. */
function flat(text: string): string {
  if (text.length > 12) /^/.test(text);
  return text;
}

class Reader extends Tokenizer {
  private values = 1;
  private containers = 0;
  private byteStrings = 0;
  private longKeys = 0;

  value(depth: number): unknown {
    if (depth > MAX_NESTING) throw new Corrupt(`it nests more than ${MAX_NESTING} arrays or maps`);
    const { type, value } = this.token();
    switch (type) {
      case Type.uint:
      case Type.negint:
        if (typeof value === "number" || BigInt.asIntN(64, value) === value) return value;
        throw new Corrupt("it holds an integer beyond 64 bits");
      case Type.string:
        return flat(value);
      case Type.bytes:
        if (++this.byteStrings <= MAX_BYTE_STRINGS) return value;
        throw new Corrupt("it holds more byte strings than any value in the format has room for");
      case Type.null:
      case Type.true:
      case Type.false:
        return value;
      case Type.array:
        return this.array(value, depth + 1);
      case Type.map:
        return this.map(value, depth + 1);
      default:
        throw new Corrupt(`it holds CBOR of the type ${type.name}, which the format does not have`);
    }
  }

  private token() {
    try {
      return this.next();
    } catch {
      throw new Corrupt(`it is not deterministic CBOR at byte ${this.pos()}`);
    }
  }

  /** Counts a container's values before any of them is built. */
  private open(values: number): void {
    this.values += values;
    if (this.values > MAX_VALUES || ++this.containers > MAX_CONTAINERS) {
      throw new Corrupt("it may hold at most 8,000,000 values, 2,000,000 of them arrays or maps");
    }
  }

  private array(length: number, depth: number): unknown[] {
    this.open(length);
    const items = new Array(length);
    for (let at = 0; at < length; at++) items[at] = this.value(depth);
    return items;
  }

  private map(length: number, depth: number): object {
    this.open(2 * length);
    const map: Record<string, unknown> = {};
    for (let at = 0, last = 0; at < length; at++) {
      const start = this.pos();
      const { type, value: key } = this.token();
      if (type !== Type.string) throw new Corrupt("it has a map with a key that is not text");
      if (at && !this.keyFollows(last, start)) throw new Corrupt("it has a map whose keys are out of order");
      if (key.length > LONG_KEY && ++this.longKeys > MAX_LONG_KEYS) {
        throw new Unavailable(
          "A blob of this league has too many long keys to read here. Use `league verify`.",
        );
      }
      last = start;
      const value = this.value(depth);
      if (key === "__proto__") Object.defineProperty(map, key, { value, enumerable: true });
      else map[key] = value;
    }
    return map;
  }

  /** Whether the key just read sorts after the one at `last`. No encoding is the start of another. */
  private keyFollows(last: number, start: number): boolean {
    for (let at = 0; start + at < this.pos(); at++) {
      const difference = (this.data[start + at] as number) - (this.data[last + at] as number);
      if (difference) return difference > 0;
    }
    return false;
  }
}
