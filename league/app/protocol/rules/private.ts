/** The release of a private round. Anyone checks its label, and a key holder checks what it hides. */

import * as v from "valibot";
import { Bytes, Count, decode, exact } from "../../ledger/codec.ts";
import { roundOf } from "../calendar.ts";
import { decisionContext } from "../commitments.ts";
import { Prices } from "../prices.ts";
import { openBox, Secret } from "../sealed.ts";
import { type Release, refuse, type Season } from "../state.ts";
import { readBlobAs, type Turn } from "../turn.ts";
import { Name, RoundNumber } from "../values.ts";
import { putRevealed } from "./decisions.ts";
import { releasesOf } from "./releases.ts";

const Encrypted = exact({ season: Name, round: RoundNumber, box: v.pipe(Bytes, v.minLength(41)) });
const Hidden = exact({ prices: Prices, start: Count, stale: v.array(Count), retired: v.array(Count) });

/** There are none unless the reader's key opens the round. */
export function privateReleases(turn: Turn, season: Season, first: number, last: number): Release[] {
  const { round, box, ...named } = readBlobAs(Encrypted, turn, "prices");
  if (named.season !== season.name || round !== first || round !== last) {
    refuse("A private release or correction covers one round, which its blob must name.");
  }
  if (turn.time < roundOf(season.rules, round).end) refuse(`Round ${round} has not ended yet.`);
  const key = turn.reader?.keys.get(season.name);
  if (!key || round > key.through) return [];
  const hidden = decode(Hidden, key.decrypt(round, box));
  const releases = releasesOf(turn, season, hidden.prices, round, round);
  const factsOf = ({ start, stale, retired }: Omit<Release, "record" | "end">) =>
    `${start}/${stale}/${retired}`;
  if (releases.some((release) => factsOf(release) !== factsOf(hidden))) {
    refuse("It misstates the first bar, the gaps or the retired assets of its prices.");
  }
  return releases;
}

/** To release a round is to open its decisions, for whoever has its key. */
export function openDecisions(turn: Turn, season: Season, round: number): void {
  const { state, reader } = turn;
  const { rules, added } = season;
  const key = reader?.keys.get(season.name);
  const publicKey = rules.round_keys?.[round - 1];
  if (!key || !publicKey || round > key.through) return;
  const secretKey = key.escrowKey(round);
  // An asset that is added later must not make a decision valid that had too many weights.
  const assets = rules.assets.length - [...added.values()].filter((first) => first > round).length;
  for (const entry of state.entries(season)) {
    const sealed = state.slot(entry, round).sealed.at(-1);
    if (!sealed?.escrow) continue;
    const secret = openBox(secretKey, publicKey, sealed.escrow);
    const decision =
      secret && new Secret(secret).open(sealed, decisionContext(state.league.id, entry, round, sealed));
    // No bytes are an invalid decision.
    putRevealed(turn, entry, round, decision ?? new Uint8Array(), { assets, isInTime: true });
  }
}
