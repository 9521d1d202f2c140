/** What the operator chose to tell code, when it knew the prices. */

import * as v from "valibot";
import { readValue } from "../../ledger/cbor.ts";
import { Corrupt } from "../../ledger/errors.ts";
import type { LogRecord } from "../../ledger/records.ts";
import type { Season, State } from "../../protocol/state.ts";
import type { Blobs } from "../../protocol/turn.ts";
import type { Observer } from "../replayed.ts";
import type { Caution } from "../verification.ts";
import { caution, listed } from "./words.ts";

type RunRecorded = { season: string; entry: string; seed: number; trace: Uint8Array; fault: string | null };

const WithCalls = v.object({ calls: v.pipe(v.array(v.unknown()), v.nonEmpty()) });

export class SideData implements Observer {
  /** By season and entry, the latest run that called a model. */
  private readonly told = new Map<string, Map<string, number>>();
  /** By season, the latest run that has a trace. */
  private readonly lastRuns = new Map<string, string>();

  observe({ index, statement }: LogRecord, _: State, blobs: Blobs): void {
    if (statement.kind !== "run-recorded" || !blobs.trace) return;
    const { season, entry, seed, trace, fault } = statement.body as RunRecorded;
    // A run that fails part of the way has two records, which name one trace.
    const run = [entry, seed, trace].join();
    if (fault && this.lastRuns.get(season) === run) return;
    this.lastRuns.set(season, run);
    if (hasCalls(blobs.trace)) this.told.set(season, (this.told.get(season) ?? new Map()).set(entry, index));
  }

  *cautions(state: State, season: Season): Generator<Caution> {
    const { name, rules, record, sideRecord } = season;
    const told = this.told.get(name);
    if (told) {
      const says = `The operator chose the answers that ${listed([...told.keys()])} got from a model in season ${name}, and knew the prices by then.`;
      yield caution("side-data", season, [...told.values()], says, [...told.keys()]);
    }
    // Held-out prices and side data were committed to before anyone entered.
    if (rules.kind === "held-out") return;
    const coded = state.entries(season).flatMap((entry) => (entry.decides === "code" ? entry.name : []));
    if (coded.length && sideRecord !== null) {
      const says = `The operator chose the side data that code sees in season ${name}, and knew the prices by then.`;
      yield caution("side-data", season, [sideRecord], says, coded);
    }
    if (coded.length && rules.code.mask) {
      const says = `The masked names that code sees in season ${name} follow from the operator's prices, so they could carry a hint.`;
      yield caution("side-data", season, [record], says, coded);
    }
  }
}

/** A trace may be any bytes. */
function hasCalls(trace: Uint8Array): boolean {
  try {
    return v.is(WithCalls, readValue(trace));
  } catch (error) {
    if (error instanceof Corrupt) return false;
    throw error;
  }
}
