/** A signed board, as it is stored. */

import * as v from "valibot";
import { Count } from "../ledger/codec.ts";

export const FIGURE_SCALE = 1e9;

const Figure = v.nullable(v.union([v.number(), v.bigint()]));
const Row = v.pipe(
  v.tuple([
    v.string(),
    v.nullable(Count),
    v.string(),
    v.string(),
    v.unknown(),
    Count,
    v.record(v.string(), Figure),
  ]),
  v.transform(([entry, position, verdict, , , bars, figures]) => ({
    entry,
    position,
    verdict,
    bars,
    figures,
  })),
);

export const Board = v.object({ through_round: Count, final: v.boolean(), rows: v.array(Row) });
export type Board = v.InferOutput<typeof Board>;
