/** What this verifier leaves to the Python one, and the command that does it. */

import { isPrivate } from "../protocol/season.ts";
import type { State } from "../protocol/state.ts";
import { isReceipt, sortFiles } from "./own-files.ts";
import type { Verification, VerifyOptions } from "./verification.ts";

export const NOT_PROVED = [
  "that the same person did not also try under other names, in other seasons or in other leagues",
  "that the operator took every entry, decision and reveal that was sent in time",
  "that any of it was traded, or could have been at these prices",
];

export const NOT_CHECKED: Verification["not_checked"] = [
  {
    code: "prices",
    flag: "--prices",
    says: "The prices, and the time of day at which they were fixed. They are the operator's word, and every figure rests on them.",
  },
  {
    code: "timestamps",
    flag: "--policy",
    says: "RFC 3161 timestamp tokens, and post-quantum cosignatures. Only a witness's Ed25519 cosignature counts here.",
  },
  {
    code: "rerun",
    flag: "--rerun",
    says: "What an entry's code really decides. No code is run again, so its decisions are the operator's word.",
  },
  {
    code: "settlement",
    flag: "--policy",
    says: "Whether a season is settled, by a clock that is not the operator's. Do not pay on a result until it is.",
  },
  {
    code: "site",
    flag: null,
    says: "The site's pages. They may show other figures than the boards computed here.",
  },
];

/** Words in capitals are for the verifier to fill in. The id is given only if it came from her. */
export function strictCommand(place: string, { id, files = [] }: VerifyOptions, state?: State): string {
  const seasons = state?.get("league") ? state.seasons : [];
  const hasCode = seasons.some((season) => state?.entries(season).some(({ decides }) => decides === "code"));
  return [
    `league verify ${quoted(place)} --id ${id ?? "ID"} --strict`,
    "--prices PRICES --close CLOSE --cash-rate RATE --policy POLICY",
    ...new Set(
      sortFiles(files).kept.map(({ text }) => (isReceipt(text) ? "--receipt RECEIPT" : "--since CHECKPOINT")),
    ),
    ...(hasCode ? ["--rerun"] : []),
    ...(seasons.some(({ rules }) => isPrivate(rules)) ? ["--view-key KEY"] : []),
  ].join(" ");
}

/** No one way of quoting is safe in every shell, so a place that would need more than quotes is left out. */
function quoted(place: string): string {
  if (/^[\w./][\w./:@+=-]*$/.test(place)) return place;
  return /^(?!-)(\\?[\p{L}\p{N}_./:@+=~ -])+$/u.test(place) ? `"${place}"` : "LEAGUE";
}
