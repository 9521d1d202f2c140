/** The part of a season's rules that an entrant's actions depend on. */

import * as v from "valibot";
import { toHex } from "../ledger/bytes.ts";
import { Bytes, bytesOf, Count, Hash, Time } from "../ledger/codec.ts";
import { Refused } from "../ledger/errors.ts";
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

const QUICKNET = [
  "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
  "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
  1692803367,
  3,
].join();

/** Whether it is drand's own public chain. A season may name any other, even one that its operator runs. */
export function isQuicknet({ hash, public_key, genesis, period }: Chain): boolean {
  return [toHex(hash), toHex(public_key), genesis, period].join() === QUICKNET;
}

/** Gives the rules back, if their parts fit together. */
export function checked(rules: Rules): Rules {
  const { assets, aliases, rounds, reveal } = rules;
  const isInOrder = ({ deadline, start, end }: Round, at: number) => {
    const before = rounds[at - 1];
    return (
      deadline < start && start < end && (!before || (start === before.end && deadline > before.deadline))
    );
  };
  const faults: [boolean, string][] = [
    [!rounds.every(isInOrder), "its rounds are out of order"],
    [rules.kind === "forward" && !rounds.length, "it has no rounds"],
    [new Set([...assets, ...aliases.keys()]).size < assets.length + aliases.size, "two assets share a name"],
    [[...aliases.values()].some((asset) => !assets.includes(asset)), "an alias stands for no asset"],
    [(reveal.seal === "drand") !== (reveal.chain !== null), "its seal and its drand chain do not agree"],
    [isPrivate(rules) && reveal.seal !== "operator", "it is private, and not sealed to its operator"],
  ];
  const [, fault] = faults.find(([isFound]) => isFound) ?? [];
  if (fault) throw new Refused(`Season ${rules.name} is not valid, because ${fault}.`);
  return rules;
}

export function isPrivate(rules: Rules): boolean {
  return rules.round_keys !== undefined;
}
