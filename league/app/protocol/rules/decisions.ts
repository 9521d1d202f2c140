/** The rules for decisions: each precedes its price, and is revealed only after its deadline. */

import * as v from "valibot";
import { equal } from "../../ledger/bytes.ts";
import { Bytes, Count, Hash } from "../../ledger/codec.ts";
import { deadline, isOpen, secretUntil } from "../calendar.ts";
import { commit, decisionContext } from "../commitments.ts";
import { isPrivate } from "../season.ts";
import { type Entry, refuse, type Season } from "../state.ts";
import { ownEntry, rule } from "../turn.ts";
import { showTime } from "../values.ts";
import { EntryFields, Nonce } from "./entries.ts";

const MAX_REVISIONS = 100;

export function checkOpen(season: Season, entry: Entry, round: number, time: number): void {
  if (entry.decides === "code")
    refuse(`${entry.name} is code, which the league runs. It seals no decisions.`);
  if (entry.withdrawn) refuse(`${entry.name} is withdrawn.`);
  if (season.cancelled) refuse(`Season ${season.name} was cancelled.`);
  if (!isOpen(season, round, time))
    refuse(`Round ${round} closed on ${showTime(deadline(season.rules, round))}.`);
}

export const decisionCommitted = rule(
  "entrant",
  v.object({ ...EntryFields, round: Count, revision: Count, commitment: Hash, nonce: Nonce, sealed: Bytes }),
  (turn, { round, revision, ...event }) => {
    const { state, index, time } = turn;
    const entry = ownEntry(turn, event);
    const season = state.season(entry.season);
    checkOpen(season, entry, round, time);
    const slot = state.slot(entry, round);
    if (revision <= slot.revisions)
      refuse(`Another decision for round ${round} reached the log first. Seal again to replace it.`);
    if (revision > slot.revisions + 1)
      refuse(`It replaces a decision for round ${round} that is not in the log.`);
    if (slot.sealed.length >= MAX_REVISIONS)
      refuse(`Round ${round} has had all of its ${MAX_REVISIONS} revisions.`);
    const sealed = {
      revision,
      record: index,
      digest: event.commitment,
      nonce: event.nonce,
      box: event.sealed,
      secretUntil: secretUntil(season.rules, round),
    };
    if (!slot.revisions)
      state.putEntry({ ...entry, decided: [...entry.decided, round].sort((a, b) => a - b) });
    state.putSlot(entry, round, { revisions: revision, sealed: [...slot.sealed, sealed], revealed: null });
    return entry.entrant;
  },
);

export const decisionRevealed = rule(
  "unsigned",
  v.object({ ...EntryFields, round: Count, salt: Hash, decision: Bytes }),
  ({ state, index, time }, { round, salt, decision, ...name }) => {
    const { rules } = state.season(name.season);
    const entry = state.entry(name);
    if (isPrivate(rules)) refuse(`Season ${rules.name} is private, and takes no reveals.`);
    const slot = state.slot(entry, round);
    if (slot.revealed) refuse(`Record ${slot.revealed.record} revealed round ${round} already.`);
    const sealed = slot.sealed.at(-1) ?? refuse(`${entry.name} sealed no decision for round ${round}.`);
    if (time < deadline(rules, round)) refuse(`Round ${round} stays sealed until its deadline.`);
    if (
      !equal(commit(decisionContext(state.league.id, entry, round, sealed), salt, decision), sealed.digest)
    ) {
      refuse(`This does not open the decision in record ${sealed.record}.`);
    }
    state.putSlot(entry, round, { ...slot, revealed: { record: index, decision } });
    return entry.entrant;
  },
);
