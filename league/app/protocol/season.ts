/** A season's rules. A `season-opened` event names them as a blob. */

import Big from "big.js";
import * as v from "valibot";
import { toHex } from "../ledger/bytes.ts";
import { bytesOf, Count, exact, Hash, mapOf, Time, within } from "../ledger/codec.ts";
import { ScoringError } from "../scoring/errors.ts";
import { checkJudging } from "../scoring/presets.ts";
import { MAX_ASSETS, MAX_ENTRIES, MAX_ROUNDS, MAX_TIME } from "./limits.ts";
import { Asset, decimalWithin, Name, RoundNumber, Text } from "./values.ts";

const Version = v.picklist([1, 2]);
const Seconds = within(1, MAX_TIME);
const BasisPoints = decimalWithin("0", "10000");
const Leverage = decimalWithin("0", "1000");

export const Round = exact({ deadline: Time, start: Time, end: Time });
const Chain = exact({ hash: Hash, public_key: bytesOf(96), genesis: Time, period: Seconds });

/** The optional keys are those of rules 2. */
export const Rules = exact({
  version: Version,
  scorer: Version,
  name: Name,
  kind: v.picklist(["forward", "held-out"]),
  assets: v.array(Asset),
  aliases: mapOf(Asset, Asset),
  source: Text,
  close: Text,
  periods_per_year: decimalWithin("1", "31622400"),
  rounds: v.array(Round),
  entries: exact({
    close: v.nullable(Time),
    late: v.boolean(),
    max: within(1, MAX_ENTRIES),
    per_entrant: within(1, MAX_ENTRIES),
    kinds: v.optional(v.picklist(["sealed", "code", "both"])),
  }),
  reveal: exact({
    after: Time,
    grace: Seconds,
    seal: v.picklist(["self", "operator", "drand"]),
    chain: v.nullable(Chain),
  }),
  holding: v.picklist(["drift", "rebalance"]),
  fill: v.picklist(["close", "open"]),
  missed: v.picklist(["drift", "repeat", "flat"]),
  gaps: v.picklist(["wait", "carry"]),
  max_gap: v.nullable(Count),
  cash_rate: decimalWithin("-0.5", "1"),
  benchmark: v.union([v.picklist(["equal", "none"]), v.array(decimalWithin("-1000", "1000"))]),
  costs: exact({
    fee_bps: BasisPoints,
    spread_bps: BasisPoints,
    impact_bps: BasisPoints,
    borrow_bps: BasisPoints,
    financing_bps: BasisPoints,
  }),
  mandate: exact({
    max_gross: Leverage,
    min_gross: Leverage,
    max_weight: v.nullable(Leverage),
    max_drawdown: v.nullable(decimalWithin("0", "1")),
  }),
  code: exact({
    seeds: within(1, 100),
    windows: within(1, 1_000),
    liquidate: v.boolean(),
    warmup: Count,
    lag: within(0, 1_000),
    every: within(1, 100_000),
    mask: v.boolean(),
    timeout: within(1, 86_400),
    memory_mb: within(16, 2 ** 20),
    history: v.optional(Count),
  }),
  preset: Text,
  gates: v.array(exact({ name: Text, hard: v.boolean(), settings: mapOf(Text, Text) })),
  rank: Text,
  disputes: v.optional(Seconds),
  recovery: v.optional(v.picklist(["none", "operator"])),
  board_every: v.optional(RoundNumber),
  round_keys: v.optional(v.array(Hash)),
  markets: v.optional(v.pipe(mapOf(Text, v.array(Count)), v.minSize(1), v.maxSize(20))),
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

/** Why the parts of these rules do not fit together, if they do not. */
export function findMisfit(rules: Rules): string | null {
  const { version, assets, aliases, rounds, entries, reveal, mandate, benchmark } = rules;
  const isInOrder = ({ deadline, start, end }: Round, at: number) => {
    const before = rounds[at - 1];
    return (
      deadline < start && start < end && (!before || (start === before.end && deadline > before.deadline))
    );
  };
  const names = new Set(assets);
  const isForward = rules.kind === "forward";
  const added = [rules.disputes, rules.recovery, rules.board_every, entries.kinds, rules.code.history];
  const faults: [boolean, string][] = [
    [rules.scorer !== version, "its scorer does not go with its version"],
    [!added.every((value) => fitsVersion(value, rules)), `its keys are not those of rules ${version}`],
    [version === 1 && rules.markets !== undefined, "rules 1 have no markets"],
    [!assets.length || assets.length > MAX_ASSETS, "it has no assets, or too many"],
    [new Set([...assets, ...aliases.keys()]).size < assets.length + aliases.size, "two assets share a name"],
    [[...aliases.values()].some((asset) => !names.has(asset)), "an alias stands for no asset"],
    [Array.isArray(benchmark) && benchmark.length > assets.length, "its benchmark has too many weights"],
    [rounds.length > MAX_ROUNDS || !rounds.every(isInOrder), "its rounds are out of order, or too many"],
    [(isForward || entries.kinds === "sealed") && !rounds.length, "it has no rounds"],
    [!isForward && (entries.close === null || entries.late), "it is held-out, and its entries never close"],
    [(reveal.seal === "drand") !== (reveal.chain !== null), "its seal and its drand chain do not agree"],
    [rules.recovery === "operator" && reveal.seal === "self", "it allows recovery, and has no escrow"],
    [Big(mandate.min_gross).gt(mandate.max_gross), "its min_gross is above its max_gross"],
    [
      isPrivate(rules) && !(isForward && entries.kinds === "sealed" && reveal.seal === "operator"),
      "a private season must be forward, take only sealed entries, and be sealed to its operator",
    ],
  ];
  return faults.find(([isFound]) => isFound)?.[1] ?? findGateFault(rules);
}

function findGateFault(rules: Rules): string | null {
  try {
    checkJudging(rules.scorer, rules);
    return null;
  } catch (error) {
    if (error instanceof ScoringError) return `its gates cannot be applied (${error.message})`;
    throw error;
  }
}

/** A key that rules 2 added must be there under them, and absent under rules 1. */
export function fitsVersion(value: unknown, { version }: Rules): boolean {
  return (value === undefined) === (version === 1);
}

export function isPrivate(rules: Rules): boolean {
  return rules.round_keys !== undefined;
}
