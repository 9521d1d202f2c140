/** The events that commit to prices, release them and correct them. */

import * as v from "valibot";
import { concat, equal } from "../../ledger/bytes.ts";
import { exact, Hash } from "../../ledger/codec.ts";
import { deadline, entriesClose } from "../calendar.ts";
import { commit, dataContext } from "../commitments.ts";
import { checkSide, SideData } from "../contents.ts";
import { bytesIn, cut, lastTime, Prices, roundsOf } from "../prices.ts";
import { fitsVersion, isPrivate, type Rules } from "../season.ts";
import { type Release, refuse, type Season } from "../state.ts";
import { readBlobAs, seasonRule, type Turn } from "../turn.ts";
import { Name, Nonce, Reason, RoundNumber } from "../values.ts";
import { openDecisions, privateReleases } from "./private.ts";
import { checkColumns, releasesOf } from "./releases.ts";
import { checkUnsettled, restated } from "./seasons.ts";

const Rounds = { season: Name, first: RoundNumber, last: RoundNumber, prices: Hash };
const Revealed = exact({ ...Rounds, salt: v.nullable(Hash), side: v.optional(v.nullable(Hash)) });
type Revealed = v.InferOutput<typeof Revealed>;

export const dataCommitted = seasonRule(
  exact({ season: Name, commitment: Hash, nonce: Nonce }),
  ({ index }, { commitment, nonce }, { name, rules, data }) => {
    if (rules.kind === "forward") refuse(`Season ${name} is forward, and so commits to no prices.`);
    if (data) refuse(`Record ${data.record} committed season ${name} to its prices already.`);
    return { data: { record: index, digest: commitment, nonce } };
  },
);

export const dataRevealed = seasonRule(Revealed, (turn, event, season) => {
  const { state, reader, index, time } = turn;
  const { name, released } = season;
  const { first, last, side } = event;
  if (season.cancelled) refuse(`Season ${name} was cancelled.`);
  if (first !== released + 1 || last < first) refuse(`The next release starts with round ${released + 1}.`);
  if (!fitsVersion(side, season.rules))
    refuse("Only a release under rules 2 has the key side, and each has it.");
  if (side && isPrivate(season.rules)) refuse("A private season has no side data.");
  if (season.rules.kind === "held-out") checkCommitted(turn, event, season);
  else if (event.salt) refuse("Only held-out prices have a salt.");
  const changes = {
    released: last,
    releasedAt: time,
    sideRecord: season.sideRecord ?? (side ? index : null),
  };
  if (!reader) return changes;
  const { rules, releases } =
    season.rules.kind === "held-out"
      ? heldOutReleases(turn, season.rules, last)
      : { rules: season.rules, releases: forwardReleases(turn, season, event) };
  if (side) {
    const previous = state.get("release", name, released);
    const { items } = readBlobAs(SideData, turn, "side");
    const until = releases[0]?.prices.times.at(-1) ?? 0;
    checkSide(items, rules.assets.length, previous ? lastTime(previous) : -1, until);
  }
  putReleases(turn, event, releases);
  openDecisions(turn, season, last);
  return { ...changes, rules };
});

export const dataCorrected = seasonRule(exact({ ...Rounds, reason: Reason }), (turn, event, season) => {
  const { name, rules, released, board } = season;
  const { first, last } = event;
  checkUnsettled(season, turn.time);
  if (rules.kind === "held-out") refuse("Held-out prices are fixed by their commitment.");
  if (first > last || last > released)
    refuse(`Season ${name} has prices to correct through round ${released}.`);
  const releases = turn.reader ? forwardReleases(turn, season, event) : [];
  const fresh = releases.at(-1);
  // Private rounds are corrected one at a time, so it is the next board that holds them together.
  if (fresh && last < released && !isPrivate(rules)) {
    const old = turn.state.release(season, last);
    if (
      lastTime(old) !== lastTime(fresh) ||
      old.stale.some((count, place) => !count !== !fresh.stale[place])
    ) {
      refuse(`It changes the bar on which round ${last + 1} starts.`);
    }
  }
  putReleases(turn, event, releases);
  const isOnNoBoard = isPrivate(rules) && (board?.board?.through_round ?? Infinity) < first;
  return isOnNoBoard ? {} : restated(season);
});

function forwardReleases(turn: Turn, season: Season, { first, last }: Omit<Revealed, "salt">): Release[] {
  if (isPrivate(season.rules)) return privateReleases(turn, season, first, last);
  return releasesOf(turn, season, readBlobAs(Prices, turn, "prices"), first, last);
}

function checkCommitted({ state, time }: Turn, { salt, prices, side }: Revealed, season: Season): void {
  const { name, rules, data } = season;
  if (!data) refuse(`Season ${name} has no commitment to its prices.`);
  if (time < (season.hasSealedEntry ? deadline(rules, rules.rounds.length) : entriesClose(rules))) {
    refuse("Held-out prices stay hidden while anyone can still enter or decide.");
  }
  const context = dataContext(state.league.id, name, data.nonce);
  if (!salt || !equal(commit(context, salt, side ? concat(prices, side) : prices), data.digest)) {
    refuse(`This is not the data that record ${data.record} committed to.`);
  }
}

/** With the season's rules, whose rounds may have been cut only now. */
function heldOutReleases(turn: Turn, rules: Rules, last: number): { rules: Rules; releases: Release[] } {
  const prices = readBlobAs(Prices, turn, "prices");
  checkColumns(prices, rules);
  const rounds = rules.rounds.length ? rules.rounds : roundsOf(prices, rules.code);
  if (last !== rounds.length) refuse(`Held-out prices are released whole, through round ${rounds.length}.`);
  const releases = cut(prices, rounds).map((span) => {
    return { ...span, record: turn.index, prices, stale: [], retired: [] };
  });
  return { rules: { ...rules, rounds }, releases };
}

function putReleases({ state, reader }: Turn, event: Omit<Revealed, "salt">, releases: Release[]): void {
  if (releases[0]) reader?.hold(bytesIn(releases[0].prices));
  for (const [at, release] of releases.entries())
    state.set("release", [event.season, event.first + at], release);
}
