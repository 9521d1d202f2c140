/** The rules for entries. */

import * as v from "valibot";
import { equal } from "../../ledger/bytes.ts";
import { bytesOf, Count, Hash } from "../../ledger/codec.ts";
import { entriesClose, firstChangeableRound, mayEnter, nextOpenRound, roundOf } from "../calendar.ts";
import { commit, strategyContext } from "../commitments.ts";
import { isPrivate, type Rules } from "../season.ts";
import { type Entrant, type Entry, refuse, type Season, type State } from "../state.ts";
import { ownEntry, rule, signerOf } from "../turn.ts";
import { counted, Name, showTime } from "../values.ts";

export const MAX_TRIALS = 10 ** 12;
export const EntryFields = { season: Name, entry: Name };
export const Nonce = bytesOf(24);

/** Why this entrant cannot make an entry of this kind now, if she cannot. */
export function whyClosed(
  season: Season,
  entrant: Pick<Entrant, "name" | "made">,
  decides: Entry["decides"],
  time: number,
): string | null {
  const { name, rules } = season;
  if (season.cancelled) return `Season ${name} was cancelled.`;
  if (!mayEnter(season, entrant.name, time))
    return `Entries to ${name} closed on ${showTime(entriesClose(rules))}.`;
  if (![decides, "both"].includes(rules.entries.kinds) || (decides === "sealed" && !rules.rounds.length)) {
    return `Season ${name} takes only ${decides === "sealed" ? "code" : "sealed decisions"}.`;
  }
  if (rules.kind === "held-out" && !season.hasData) {
    return `Season ${name} takes entries once its operator has committed to its prices.`;
  }
  if (entrant.made.filter((each) => each.season === name).length >= rules.entries.per_entrant) {
    return `Season ${name} allows each entrant ${counted(rules.entries.per_entrant, "entry", "entries")}.`;
  }
  const isFull = season.entries >= rules.entries.max;
  return isFull ? `Season ${name} is full, with ${counted(rules.entries.max, "entry", "entries")}.` : null;
}

/** Evidence may be carried over only if no bar is counted twice and no chain branches. */
export function mayContinue(state: State, entry: Entry, rules: Rules): boolean {
  const earlier = state.season(entry.season).rules;
  if (earlier.kind !== "forward" || rules.kind !== "forward" || entry.continued || entry.handedOver)
    return false;
  const follows = roundOf(earlier, earlier.rounds.length).end <= roundOf(rules, 1).start;
  return follows && (isPrivate(rules) || !isPrivate(earlier));
}

export const strategyCommitted = rule(
  "entrant",
  v.object({
    ...EntryFields,
    commitment: Hash,
    nonce: Nonce,
    decides: v.picklist(["sealed", "code"]),
    trials: v.pipe(Count, v.maxValue(MAX_TRIALS)),
    continues: v.nullable(v.object(EntryFields)),
  }),
  (turn, event) => {
    const { state, time, index } = turn;
    const season = state.season(event.season);
    const entrant = signerOf(turn);
    const taken = state.get("entry", season.name, event.entry);
    if (taken) refuse(`Season ${season.name} has an entry ${taken.name} already. Give yours another name.`);
    const closed = whyClosed(season, entrant, event.decides, time);
    if (closed) refuse(closed);
    const other = season.rules.version > 1 && state.get("entrant", event.entry);
    if (other && other.name !== entrant.name) {
      refuse(`${other.name} is the name of another entrant. Give your entry another name.`);
    }
    if (event.continues) {
      const earlier = ownEntry(turn, event.continues);
      if (!mayContinue(state, earlier, season.rules))
        refuse(`${earlier.name} cannot be continued in ${season.name}.`);
      state.putEntry({ ...earlier, continued: true });
    }
    state.putEntry({
      season: season.name,
      name: event.entry,
      entrant: entrant.name,
      strategy: { record: index, digest: event.commitment, nonce: event.nonce },
      decides: event.decides,
      firstRound: nextOpenRound(season, time) ?? 1,
      decided: [],
      continues: event.continues,
      continued: false,
      revealed: null,
      withdrawn: null,
      ruledOut: null,
      handedOver: false,
    });
    const admitted = season.admitted.filter((each) => each !== entrant.name.toLowerCase());
    const name = { season: season.name, entry: event.entry };
    state.putSeason({ ...season, entries: season.entries + 1, admitted });
    state.putEntrant({ ...entrant, entries: [...entrant.entries, name], made: [...entrant.made, name] });
    return entrant.name;
  },
);

export const strategyRevealed = rule(
  "unsigned",
  v.object({ ...EntryFields, salt: Hash, bundle: Hash }),
  ({ state, index }, event) => {
    const entry = state.entry(event);
    if (entry.revealed !== null)
      refuse(`Record ${entry.revealed} revealed the strategy of ${entry.name} already.`);
    if (entry.ruledOut !== null && state.season(entry.season).rules.version > 1) {
      refuse(`Record ${entry.ruledOut} disqualified ${entry.name}, so it can publish no strategy.`);
    }
    const context = strategyContext(state.league.id, event, entry.strategy.nonce);
    if (!equal(commit(context, event.salt, event.bundle), entry.strategy.digest)) {
      refuse(`This is not the strategy that ${entry.name} committed to.`);
    }
    state.putEntry({ ...entry, revealed: index });
    return entry.entrant;
  },
);

export const entryWithdrawn = rule("entrant", v.object({ ...EntryFields, round: Count }), (turn, event) => {
  const entry = ownEntry(turn, event);
  if (entry.withdrawn) refuse(`${entry.name} is withdrawn already.`);
  const round = firstChangeableRound(turn.state.season(entry.season), turn.time);
  if (round !== event.round) refuse(`Round ${event.round} has closed, so a withdrawal cannot start with it.`);
  turn.state.putEntry({ ...entry, withdrawn: { round: event.round, record: turn.index } });
  return entry.entrant;
});

export const trialsRecorded = rule("entrant", v.unknown(), (turn) => signerOf(turn).name);
