/** The bytes of a board: what the operator signs the digest of, and a verifier makes again. */

import * as v from "valibot";
import { equal } from "../ledger/bytes.ts";
import { Count, encode, exact, Hash, Int, mapOf } from "../ledger/codec.ts";
import { FIGURE_LIMIT, type Row } from "../scoring/board.ts";
import { sizeOf } from "./weights.ts";

/** A private board has four decimals. */
const PRIVATE_STEP = 10n ** 5n;

const Figure = v.nullable(Int);
const Gate = v.pipe(
  v.strictTuple([
    v.string(),
    v.picklist(["pass", "fail", "inconclusive", "pending"]),
    Figure,
    Figure,
    v.string(),
  ]),
  v.transform(([name, status, value, threshold, reason]) => ({ name, status, value, threshold, reason })),
);
const SignedRow = v.pipe(
  v.strictTuple([
    v.string(),
    v.nullable(Count),
    v.picklist(["eligible", "ineligible", "inconclusive", "disqualified", "provisional"]),
    v.picklist(["sealed", "executed"]),
    Int,
    Count,
    mapOf(v.string(), Figure),
    v.array(Gate),
  ]),
  v.transform(([entry, position, verdict, provenance, trials, bars, figures, gates]): Row => {
    return { entry, position, verdict, provenance, trials, bars, figures, gates };
  }),
);

export const SignedBoard = exact({
  league: Hash,
  season: v.string(),
  rehearsal: v.boolean(),
  scorer: v.picklist([1, 2]),
  through_round: Count,
  final: v.boolean(),
  no_awards: v.nullable(v.picklist(["length-changed", "cancelled"])),
  restates: v.nullable(Hash),
  rows: v.array(SignedRow),
});
export type SignedBoard = v.InferOutput<typeof SignedBoard>;

export function formatBoard(board: SignedBoard): Uint8Array {
  const rows = board.rows.map((row) => [
    row.entry,
    row.position,
    row.verdict,
    row.provenance,
    row.trials,
    row.bars,
    row.figures,
    row.gates.map((gate) => [gate.name, gate.status, gate.value, gate.threshold, gate.reason]),
  ]);
  return encode({ ...board, rows });
}

/** As a private season signs it. */
export function rounded(row: Row): Row {
  return {
    ...row,
    figures: new Map([...row.figures].map(([name, value]) => [name, roundedFigure(value)])),
    gates: row.gates.map((gate) => {
      return { ...gate, value: roundedFigure(gate.value), threshold: roundedFigure(gate.threshold) };
    }),
  };
}

/** Halves go away from zero. A figure at its limit stays there, since that stands for infinity. */
function roundedFigure(value: bigint | null): bigint | null {
  if (value === null) return null;
  const nearest = ((sizeOf(value) + PRIVATE_STEP / 2n) / PRIVATE_STEP) * PRIVATE_STEP;
  const size = nearest < FIGURE_LIMIT ? nearest : FIGURE_LIMIT;
  return value < 0n ? -size : size;
}

/** The first key under which two values of one type differ. */
export function differingKey<T extends object>(one: T, other: T): keyof T | undefined {
  return (Object.keys(one) as (keyof T)[]).find((key) => !equal(encode(one[key]), encode(other[key])));
}
