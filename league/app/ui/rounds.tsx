/** An entry's decisions as the log has them, and what it still owes. */

import { useState } from "preact/hooks";
import { knownDecision } from "../entrant/sealing.ts";
import { graceEnds, isOpen, lastChance, lastPlayed, nextOpenRound, owedFrom } from "../protocol/calendar.ts";
import { isPrivate } from "../protocol/season.ts";
import { counted, showTime } from "../protocol/values.ts";
import { weightsOf } from "../protocol/weights.ts";
import { saveReceiptFor } from "./evidence.tsx";
import { Button, Notice, Panel } from "./parts.tsx";
import type { EntryProps } from "./session.ts";
import { holdingsOf, showPercent, showRounds } from "./words.ts";

const ROUNDS_SHOWN = 6;
const HOLDINGS_SHOWN = 12;
const MISSED = {
  drift: "If none was accepted in time, your holdings stay as they were.",
  repeat: "If none was accepted in time, your last weights are used again.",
  flat: "If none was accepted in time, you hold only cash.",
};

export function Rounds(props: EntryProps) {
  const { player, season, entry } = props;
  const [count, setCount] = useState(ROUNDS_SHOWN);
  const { state } = player.league.snapshot;
  const now = player.league.now();
  const closed = Math.min((nextOpenRound(season, now) ?? Infinity) - 1, lastPlayed(season, entry));
  const past = Array.from({ length: closed - entry.firstRound + 1 }, (_, at) => entry.firstRound + at);
  const sealed = entry.decided.filter((round) => state.slot(entry, round).sealed.length);
  const rounds = [...new Set([...past, ...sealed])].sort((a, b) => b - a);
  if (entry.decides === "code" || !rounds.length) return null;
  return (
    <Panel title="Your decisions">
      {season.rules.reveal.seal === "self" && <Reveals {...props} />}
      <ol class="rounds">
        {rounds.slice(0, count).map((round) => (
          <RoundItem key={round} {...props} round={round} />
        ))}
      </ol>
      {rounds.length > count && <Button onClick={() => setCount(count + 50)}>Show earlier rounds</Button>}
    </Panel>
  );
}

/** What she owes, in a season where nobody else can open her decisions. */
function Reveals({ player: { league }, season, entry }: EntryProps) {
  const now = league.now();
  const unrevealed = entry.decided.filter((round) => {
    const { sealed, revealed } = league.snapshot.state.slot(entry, round);
    return sealed.length && !revealed && round <= lastPlayed(season, entry);
  });
  const [first] = unrevealed;
  if (first === undefined) return null;
  const last = showTime(lastChance(season));
  if ((graceEnds(season) ?? Infinity) <= now) {
    return (
      <Notice tone="bad">
        The time for reveals ended on {last}. A reveal now does not change the board.
      </Notice>
    );
  }
  const since = owedFrom(season, first);
  const due = unrevealed.filter((round) => (owedFrom(season, round) ?? Infinity) <= now);
  const when = since === null ? "once the prices are released" : `on ${showTime(since)}`;
  return (
    <Notice tone="warn">
      {due.length
        ? `You owe the reveal of ${showRounds(due)}, which fell due ${when}. See the top of this page.`
        : `Your reveal of round ${first} falls due ${when}. Visit this page after that${league.server ? "" : ", and send the parcel that it gives you"}.`}{" "}
      If any is missing when the time for reveals ends, you are disqualified. That is on {last}
      {graceEnds(season) === null && " at the soonest"}.
    </Notice>
  );
}

function RoundItem({ player: { league, keys }, season, entry, round }: EntryProps & { round: number }) {
  const { state } = league.snapshot;
  const { rules } = season;
  const [isAll, setAll] = useState(false);
  const slot = state.slot(entry, round);
  const decision = knownDecision(state, keys, entry, round);
  const sealed = slot.sealed.at(-1);
  const weights = decision && weightsOf(decision);
  const held = weights ? holdingsOf(weights, rules) : [];
  const stage = () => {
    if (!sealed) return "None in the log";
    if (round > lastPlayed(season, entry)) return "Not played";
    if (slot.revealed) return "Revealed";
    if (isOpen(season, round, league.now())) return "Sealed";
    if (isPrivate(rules)) return "Private";
    return (owedFrom(season, round) ?? Infinity) <= league.now() ? "Not revealed yet" : "Sealed, closed";
  };
  const whyEmpty = () => {
    if (!sealed) return MISSED[rules.missed];
    if (!decision) return "Another key sealed it, so this one cannot open it.";
    return weights ? "All cash." : "It is not a valid decision.";
  };
  return (
    <li>
      <p>
        <strong>Round {round}</strong> <span class={`tag ${sealed ? "" : "warn"}`}>{stage()}</span>
        {sealed && (
          <Button
            kind="link"
            label={`Receipt for round ${round}`}
            onClick={() => saveReceiptFor(league, sealed.record)}
          >
            Receipt
          </Button>
        )}
      </p>
      <p class="held">
        {held.slice(0, isAll ? undefined : HOLDINGS_SHOWN).map(([asset, weight]) => (
          <span key={asset}>
            <bdi>{asset}</bdi> <b>{showPercent(weight)}</b>{" "}
          </span>
        ))}
        {!isAll && held.length > HOLDINGS_SHOWN && (
          <Button kind="link" onClick={() => setAll(true)}>
            Show {counted(held.length - HOLDINGS_SHOWN, "more", "more")}
          </Button>
        )}
        {!held.length && whyEmpty()}
      </p>
    </li>
  );
}
