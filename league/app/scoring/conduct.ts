/** The two gates that need no statistics, and that every board applies. */

import { FIGURE_SCALE, type GateResult, type Status } from "./board.ts";
import { figure } from "./exact.ts";
import { result } from "./gates.ts";
import type { EntryInput, Flag } from "./inputs.ts";
import { MAX_RETURN } from "./prices.ts";
import { CONDUCT, numberOf, type Scorer, type Settings } from "./settings.ts";
import type { Tally } from "./tally.ts";

type Flags = EntryInput["flags"];

/** The first of these that an entry has is its reason. */
const PROCESS: [Flag, Status][] = [
  ["ruled-out", "fail"],
  ["reveal-withheld", "fail"],
  ["decision-invalid", "fail"],
  ["run-failed", "fail"],
  ["blocking-event", "fail"],
  ["reveal-owed", "pending"],
  ["run-pending", "pending"],
  ["withdrawn", "fail"],
];

export function process(scorer: Scorer, flags: Flags): GateResult {
  const found = PROCESS.find(([flag]) => flags.has(flag));
  if (found) return flagged("process", found[1], found[0], flags);
  // A track that two entrants made shows the skill of neither, though neither did wrong.
  if (scorer === 2 && flags.has("handed-over"))
    return flagged("process", "inconclusive", "handed-over", flags);
  return result("process", "pass", "clean");
}

/** Gives the gate for these settings. A season's limit on drawdown binds both the track and each run. */
export function mandate(settings: Settings, seasonLimit: number | null) {
  const limitOf = (key: string) => figure(Math.min(numberOf(settings, key), seasonLimit ?? 1)) ?? 0n;
  const [limit, runLimit] = [limitOf("max_drawdown"), limitOf("max_run_drawdown")];
  const outcome = (status: Status, reason: string, value: bigint | null, threshold = limit): GateResult => ({
    name: "mandate",
    status,
    value,
    threshold,
    reason,
  });

  return (flags: Flags, tally: Tally, runDrawdown: number): GateResult => {
    if (flags.has("outside-mandate")) return flagged("mandate", "fail", "outside-mandate", flags);
    // A round shown as flat may hide the gain between two losses.
    if (flags.has("reveal-owed") || flags.has("run-pending"))
      return outcome("pending", "rounds-unknown", null);
    if (runDrawdown === Infinity) return outcome("fail", "ruined", BigInt(FIGURE_SCALE));
    const [own, run] = [figure(tally.curve.maxDrawdown()), figure(runDrawdown)];
    if (own && own > limit) return outcome("fail", "drawdown-over", own);
    if (run && run > runLimit) return outcome("fail", "run-drawdown-over", run, runLimit);
    if (tally.best >= MAX_RETURN) return outcome("inconclusive", "absurd-return", own);
    return outcome("pass", "within-mandate", own);
  };
}

/** The value is the first round that the flag concerns. */
function flagged(gate: string, status: Status, flag: Flag, flags: Flags): GateResult {
  return result(gate, status, flag, flags.get(flag) ?? NaN);
}

export function disqualifies({ name, status, reason }: GateResult): boolean {
  return CONDUCT.includes(name) && status === "fail" && reason !== "withdrawn";
}
