/** The part of a season's rules that an entrant's actions depend on. */

import * as v from "valibot";
import { Bytes, bytesOf, Count, Hash, Time } from "../ledger/codec.ts";
import { Decimal, Name } from "./values.ts";

export const Round = v.object({ deadline: Time, start: Time, end: Time });
const Chain = v.object({
  hash: Hash,
  public_key: bytesOf(96),
  genesis: Time,
  period: v.pipe(Count, v.minValue(1)),
});

export const Rules = v.object({
  version: v.picklist([1, 2]),
  name: Name,
  kind: v.picklist(["forward", "held-out"]),
  assets: v.pipe(v.array(v.string()), v.minLength(1), v.maxLength(5_000)),
  aliases: v.pipe(
    v.unknown(),
    v.transform((map) => new Map(Object.entries(map ?? {}))),
    v.map(v.string(), v.string()),
  ),
  rounds: v.array(Round),
  entries: v.object({
    close: v.nullable(Time),
    late: v.boolean(),
    max: Count,
    per_entrant: Count,
    kinds: v.optional(v.picklist(["sealed", "code", "both"]), "both"),
  }),
  reveal: v.object({
    after: Time,
    grace: Time,
    seal: v.picklist(["self", "operator", "drand"]),
    chain: v.nullable(Chain),
  }),
  missed: v.picklist(["drift", "repeat", "flat"]),
  mandate: v.object({ max_gross: Decimal, min_gross: Decimal, max_weight: v.nullable(Decimal) }),
  rank: v.string(),
  round_keys: v.optional(v.array(Bytes)),
});

export type Rules = v.InferOutput<typeof Rules>;
export type Round = v.InferOutput<typeof Round>;
export type Chain = v.InferOutput<typeof Chain>;

export function isPrivate(rules: Rules): boolean {
  return rules.round_keys !== undefined;
}
