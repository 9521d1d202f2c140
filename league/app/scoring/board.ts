/** What the scorer gives, and a league signs. */

import type { Provenance } from "./inputs.ts";

/** A signed number is a whole number of this many parts of one. */
export const FIGURE_SCALE = 1e9;
/** Signed numbers saturate at plus or minus this. A `log_e_value` at the lower limit is an e-value of 0. */
export const FIGURE_LIMIT = 2n ** 63n - 1n;

export type Status = "pass" | "fail" | "inconclusive" | "pending";
export type Verdict = "eligible" | "ineligible" | "inconclusive" | "disqualified" | "provisional";

export interface GateResult {
  name: string;
  status: Status;
  value: bigint | null;
  threshold: bigint | null;
  /** A code, such as `deflation-missed`. */
  reason: string;
}

export interface Row {
  entry: string;
  position: number | null;
  verdict: Verdict;
  provenance: Provenance;
  trials: bigint;
  bars: number;
  figures: Map<string, bigint | null>;
  gates: GateResult[];
}
