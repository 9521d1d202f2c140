/** What the scorer is given. */

/** Big-endian 64-bit integers in the season's order of assets, in units of 10^-12. */
export interface Decision {
  weights: Uint8Array;
  /** Five quintile probabilities for each weight, the worst quintile first. */
  forecasts: Uint8Array | null;
}

/** `missed`: none was made. `flat`: the entry holds nothing. `unknown`: not revealed, or not run yet. */
export type NoDecision = "missed" | "flat" | "unknown";

/** What the log holds against an entry. Each is also a signed reason code. */
export type Flag =
  | "reveal-owed"
  | "reveal-withheld"
  | "decision-invalid"
  | "outside-mandate"
  | "run-pending"
  | "run-failed"
  | "blocking-event"
  | "ruled-out"
  | "withdrawn"
  | "handed-over";

export type Provenance = "sealed" | "executed" | "supplied";

export interface GateRule {
  name: string;
  hard: boolean;
  /** Numbers are decimal text, because the log holds no floats. */
  settings: ReadonlyMap<string, string>;
}

export interface Judging {
  preset: string;
  gates: GateRule[];
  rank: string;
}

/** How decisions become returns. */
export interface Terms {
  periodsPerYear: number;
  holding: "drift" | "rebalance";
  fill: "close" | "open";
  gaps: "wait" | "carry";
  missed: "drift" | "repeat" | "flat";
  feeBps: number;
  spreadBps: number;
  impactBps: number;
  borrowBps: number;
  financingBps: number;
  cashRate: number;
  /** A list has a weight for every asset. */
  benchmark: "equal" | "none" | number[];
  maxDrawdown: number | null;
  /** The rounds at whose end every position is closed. */
  liquidateAfter: number[];
}

/** A row for each bar, with a cell for each asset. NaN is a gap. */
export type Table = Float64Array[];

/** Prices from one download. Row 0 is the same bar as the last row of the bars before. */
export interface Bars {
  /** Equal ids mean equal content. */
  id: string;
  times: number[];
  close: Table;
  /** For an asset with a gap in row 0, its last earlier price in this download. */
  before: Float64Array;
  columns: { open?: Table; spread?: Table; carry?: Table };
  /** The places of the assets that can no longer be held. */
  retired: number[];
}

export interface EntryInput {
  name: string;
  provenance: Provenance;
  /** The entry's own trials, which may pass 2^53. */
  trials: bigint;
  /** For each seed, the decision for a round, counted from 1. A sealed entry has one run. */
  runs: ((round: number) => Decision | NoDecision)[];
  /** The scored rounds that some run gives as `unknown`. No other round's answer ever changes. */
  unknown: number[];
  /** Each with the first round that it concerns, if any. */
  flags: Map<Flag, number | null>;
  /** The signed `log_e_value` of the entry that this one continues. */
  carriedLogE: bigint;
}

export interface SeasonInput {
  seed: Uint8Array;
  terms: Terms;
  judging: Judging;
  /** The bars before round 1, ending with its row 0. */
  history: Bars | null;
  /** The rounds to score, from the first. There may be none. */
  rounds: Bars[];
  entries: EntryInput[];
  final: boolean;
  /** Why nobody can be eligible, if so. */
  noAwards: "length-changed" | "cancelled" | null;
}
