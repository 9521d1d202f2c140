/** The rules for decisions: each precedes its price, and is revealed only after its deadline. */

import * as v from "valibot";
import { equal } from "../../ledger/bytes.ts";
import { Bytes, Count, exact, Hash } from "../../ledger/codec.ts";
import { deadline, isOpen, isTooLate, secretUntil, timelockRound } from "../calendar.ts";
import { commit, decisionContext } from "../commitments.ts";
import { MAX_REVISIONS } from "../limits.ts";
import { ESCROW_BYTES } from "../sealed.ts";
import { isPrivate, type Rules } from "../season.ts";
import { type Entry, refuse, type Season } from "../state.ts";
import { isLockedTo } from "../timelock-label.ts";
import { ownEntry, rule, type Turn } from "../turn.ts";
import { Nonce, RoundNumber, showTime } from "../values.ts";
import { flagOf, parseDecision } from "../weights.ts";
import { EntryFields } from "./entries.ts";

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
  exact({
    ...EntryFields,
    round: RoundNumber,
    revision: v.pipe(Count, v.minValue(1)),
    commitment: Hash,
    nonce: Nonce,
    sealed: v.pipe(Bytes, v.maxLength(60_000)),
    escrow: v.nullable(v.pipe(Bytes, v.minLength(1), v.maxLength(1_000))),
  }),
  (turn, event) => {
    const { state, index, time } = turn;
    const { round, revision, escrow } = event;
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
    checkEscrow(season.rules, round, escrow);
    const sealed = {
      revision,
      escrow,
      record: index,
      digest: event.commitment,
      nonce: event.nonce,
      box: event.sealed,
      secretUntil: secretUntil(season.rules, round),
    };
    const pending = isPrivate(season.rules) ? [] : withRound(entry.pending, round);
    state.putEntry({ ...entry, decided: withRound(entry.decided, round), pending });
    state.putSlot(entry, round, { revisions: revision, sealed: [...slot.sealed, sealed], revealed: null });
    return entry.entrant;
  },
);

/** In order, and with each round once. */
function withRound(rounds: number[], round: number): number[] {
  const before = rounds.findLastIndex((each) => each <= round);
  return rounds[before] === round ? rounds : rounds.toSpliced(before + 1, 0, round);
}

function checkEscrow(rules: Rules, round: number, escrow: Uint8Array | null): void {
  const { seal, chain } = rules.reveal;
  if (!escrow !== (seal === "self")) refuse(`It is not sealed in the way that season ${rules.name} asks.`);
  if (escrow && isPrivate(rules) && escrow.length !== ESCROW_BYTES) refuse("Its escrow is not a sealed box.");
  if (escrow && chain && !isLockedTo(escrow, chain, timelockRound(rules, chain, round))) {
    refuse(
      `It is not timelocked to drand round ${timelockRound(rules, chain, round)} of the season's chain.`,
    );
  }
}

export const decisionRevealed = rule(
  "unsigned",
  exact({ ...EntryFields, round: RoundNumber, salt: Hash, decision: Bytes }),
  (turn, event) => {
    const { state, time } = turn;
    const { round, salt, decision } = event;
    const season = state.season(event.season);
    const { rules } = season;
    const entry = state.entry(event);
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
    putRevealed(turn, entry, round, decision, {
      assets: rules.assets.length,
      isInTime: !isTooLate(season, time),
    });
    return entry.entrant;
  },
);

/** A decision is taken whatever it holds, so that one entry never stalls the rest. A late one changes no board. */
export function putRevealed(
  { state, index }: Turn,
  entry: Entry,
  round: number,
  decision: Uint8Array,
  { assets, isInTime }: { assets: number; isInTime: boolean },
): void {
  const flag = flagOf(parseDecision(decision), state.season(entry.season).rules, assets);
  const revealed = { record: index, decision, isBreach: flag !== null };
  state.putSlot(entry, round, { ...state.slot(entry, round), revealed });
  if (!isInTime) return;
  const breaches = flag ? [...entry.breaches, { round, flag }] : entry.breaches;
  state.putEntry({ ...entry, breaches, pending: entry.pending.filter((each) => each !== round) });
}
