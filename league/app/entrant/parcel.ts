/** A parcel: statements and their blobs, which enter the log together or not at all. */

import { sha256 } from "@noble/hashes/sha2.js";
import * as v from "valibot";
import { equal, toBase64, toHex, utf8 } from "../ledger/bytes.ts";
import { Bytes, encode } from "../ledger/codec.ts";
import { Signed } from "../ledger/records.ts";
import type { EntryName } from "../protocol/state.ts";

export const Parcel = v.object({
  statements: v.pipe(v.array(Signed), v.minLength(1)),
  blobs: v.array(Bytes),
});
export type Parcel = v.InferOutput<typeof Parcel>;

export function formatParcelFile({ statements, blobs }: Parcel): string {
  const lines = [
    ...statements.map((signed) => `statement ${toBase64(encode(signed))}`),
    ...blobs.map((blob) => `blob ${toBase64(blob)}`),
  ];
  return ["forward-league parcel 1", ...lines, "end", ""].join("\n");
}

export function parcelId(parcel: Parcel): string {
  return toHex(sha256(utf8(formatParcelFile(parcel)))).slice(0, 32);
}

export function holds(parcel: Parcel, { statement }: Signed): boolean {
  const wanted = encode(statement);
  return parcel.statements.some((each) => equal(encode(each.statement), wanted));
}

/** The kind, season and entry of its last statement. */
export function subjectOf({ statements }: Parcel): string {
  const { kind, body } = statements.at(-1)?.statement ?? {};
  const { season, entry } = body as Partial<EntryName>;
  return [kind, season, entry].join();
}
