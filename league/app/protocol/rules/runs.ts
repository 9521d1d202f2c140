/** The rules for runs of code. An entrant's fault fails its row, and a host's leaves it pending. */

import * as v from "valibot";
import { Bytes, Count, exact, Hash } from "../../ledger/codec.ts";
import { isDue, plays, unrevealed } from "../rounds.ts";
import { refuse } from "../state.ts";
import { blobOf, readBlobAs, rule } from "../turn.ts";
import { Text } from "../values.ts";
import { flagOf } from "../weights.ts";
import { EntryFields } from "./entries.ts";

const Decided = exact({ weights: v.array(v.nullable(Bytes)) });

export const runRecorded = rule(
  "operator",
  exact({
    ...EntryFields,
    seed: Count,
    decisions: v.nullable(Hash),
    trace: v.nullable(Hash),
    fault: v.nullable(v.picklist(["entrant", "host"])),
    reason: Text,
  }),
  (turn, { seed, decisions, fault, ...name }) => {
    const { state, reader } = turn;
    if (!reader) return undefined;
    const season = state.season(name.season);
    const entry = state.entry(name);
    const run = entry.runs[seed] ?? refuse(`${entry.name} has no code to run with seed ${seed}.`);
    if (unrevealed(entry, season.released).length)
      refuse(`The code of ${entry.name} was not revealed in time.`);
    if (!isDue(season, entry, run)) refuse(`No run of ${entry.name} with seed ${seed} is due.`);
    if (!decisions === !fault) refuse("A run has decisions or a fault, and not both.");
    if (fault) {
      const ended = {
        ...run,
        failed: fault === "entrant",
        hostFaults: run.hostFaults + Number(fault === "host"),
      };
      state.putEntry({ ...entry, runs: entry.runs.with(seed, ended) });
      return undefined;
    }
    reader.hold(blobOf(turn, "decisions").length);
    const { weights } = readBlobAs(Decided, turn, "decisions");
    const first = run.through + 1;
    const through = run.through + weights.length;
    if (through < first || !plays(entry, through, season.released)) {
      refuse(`A run of ${entry.name} must decide released rounds, from round ${first} on.`);
    }
    const breaches = weights.flatMap((each, at) => {
      const flag = each && flagOf({ weights: each, forecasts: null }, season.rules);
      return flag ? { round: first + at, flag } : [];
    });
    const longer = { ...run, through, parts: [...run.parts, { first, weights }], hostFaults: 0 };
    state.putEntry({
      ...entry,
      runs: entry.runs.with(seed, longer),
      breaches: [...entry.breaches, ...breaches],
    });
    return undefined;
  },
);
