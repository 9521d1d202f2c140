/** Wraps a decision's secret for the operator or a timelock, so that it opens without its entrant. */

import { timelockRound } from "../protocol/calendar.ts";
import { sealBox } from "../protocol/sealed.ts";
import type { Rules } from "../protocol/season.ts";
import { type League, refuse } from "../protocol/state.ts";
import { lock } from "./timelock.ts";

export function escrow(league: League, rules: Rules, round: number, secret: Uint8Array) {
  const { seal, chain } = rules.reveal;
  if (seal === "self") return null;
  try {
    if (seal === "drand" && chain) return lock(chain, timelockRound(rules, chain, round), secret);
    const key = rules.round_keys ? rules.round_keys[round - 1] : league.sealKey;
    if (seal === "operator" && key) return sealBox(key, secret);
  } catch {
    // The library throws at a key of low order, which would hide nothing.
  }
  return refuse(
    `The key to which round ${round} must be sealed is unsafe. Nothing was sent. Tell the operator.`,
  );
}
