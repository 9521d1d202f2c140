/** The weights that an entrant has typed. They are kept on her device until the log has the same. */

import { useEffect, useState } from "preact/hooks";
import * as v from "valibot";
import { readPercent } from "../entrant/paste.ts";
import type { Player } from "../entrant/player.ts";
import { knownDecision } from "../entrant/sealing.ts";
import { nextOpenRound } from "../protocol/calendar.ts";
import type { Entry, Season, State } from "../protocol/state.ts";
import { toPercent, weightsOf } from "../protocol/weights.ts";

/** By an asset's place, in percent. Null is a field that was never touched. */
export type Fields = (string | null)[];

const Draft = v.object({ round: v.number(), fields: v.array(v.nullable(v.string())) });
const Stored = v.fallback(v.nullable(v.pipe(v.string(), v.parseJson(), Draft)), null);
type Draft = v.InferOutput<typeof Draft>;

export function useDraft(player: Player, season: Season, entry: Entry) {
  const place = `draft/${season.name}/${entry.name}`;
  const [draft, setDraft] = useState(() => v.parse(Stored, player.store.get(place)));
  const keep = (next: Draft | null) => {
    player.store.set(place, next && JSON.stringify(next));
    setDraft(next);
  };
  const { state } = player.league.snapshot;
  const isLogged = draft && isSame(draft.fields, weightsIn(state, player, entry, draft.round));
  const isClosed = draft && draft.round < (nextOpenRound(season, player.league.now()) ?? Infinity);
  // Only news ends a draft. While she types, it may pass through the weights that are sealed.
  useEffect(() => {
    if (isLogged) keep(null);
  }, [isClosed, draft && state.slot(entry, draft.round).revisions]);
  return { draft: isLogged && isClosed ? null : draft, keep };
}

export function weightsIn(state: State, { keys }: Player, entry: Entry, round: number): bigint[] | null {
  const decision = knownDecision(state, keys, entry, round);
  return decision && weightsOf(decision);
}

export function fieldsOf(weights: bigint[]): Fields {
  return weights.map((weight) => (weight ? toPercent(weight) : null));
}

export function isSame(fields: Fields, weights: bigint[] | null): boolean {
  const longer = weights && weights.length > fields.length ? weights : fields;
  return weights !== null && longer.every((_, at) => readPercent(fields[at] ?? "") === (weights[at] ?? 0n));
}
