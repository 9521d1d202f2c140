/** The form in which a round's decision is set and sealed. */

import { useState } from "preact/hooks";
import { decide } from "../entrant/actions.ts";
import { readPercent } from "../entrant/paste.ts";
import { trimRounding } from "../entrant/rounding.ts";
import { knownDecision } from "../entrant/sealing.ts";
import { equal } from "../ledger/bytes.ts";
import { deadline, lastRound, nextOpenRound } from "../protocol/calendar.ts";
import { isPrivate, isQuicknet, type Rules } from "../protocol/season.ts";
import { nameOf, type Season } from "../protocol/state.ts";
import { showTime } from "../protocol/values.ts";
import { findBreach, hasForecasts } from "../protocol/weights.ts";
import { type Fields, fieldsOf, isSame, useDraft, weightsIn } from "./draft.ts";
import { Button, Choice, Fault, Notice, Panel, useTask } from "./parts.tsx";
import type { EntryProps } from "./session.ts";
import { Paste, Total, WeightFields } from "./weights.tsx";

const ROUNDS_OFFERED = 500;

export function Decide(props: EntryProps) {
  const { player, season, entry } = props;
  const { rules } = season;
  const { draft, keep } = useDraft(player, season, entry);
  const [chosen, choose] = useState(0);
  const [isPasting, setPasting] = useState(false);
  const next = nextOpenRound(season, player.league.now());
  // A draft stays with its round. If that closes, she is told, and nothing is sealed for another unasked.
  const round = draft?.round ?? (next && Math.max(next, Math.min(chosen, rules.rounds.length)));
  if (entry.decides === "code" || entry.withdrawn || !round) return null;

  const isOpen = next !== null && next <= round && round <= rules.rounds.length;
  const sealed = weightsIn(player.state, player, entry, round);
  const fields = draft?.fields ?? fieldsOf(sealed ?? []);
  const last = entry.decided.findLast((each) => each < round) ?? 0;
  const lastWeights = weightsIn(player.state, player, entry, last);
  const hadForecasts = [round, last].some((each) => {
    const decision = knownDecision(player.state, player.keys, entry, each);
    return decision && hasForecasts(decision);
  });
  const edit = (changed: Fields) => {
    keep({ round, fields: changed });
    choose(round);
  };
  return (
    <Panel step={entry.decided.length ? undefined : "Step 4 of 4"} title={`Your weights for round ${round}`}>
      {!isOpen && (
        <Notice tone="bad">
          <p>{whyShut(season, round)}, and the log as last read does not have these weights.</p>
          <div class="buttons">
            {next && (
              <Button onClick={() => keep({ round: next, fields })}>Keep them for round {next}</Button>
            )}
            <Button onClick={() => keep(null)}>Discard them</Button>
          </div>
        </Notice>
      )}
      <div class="buttons tools">
        {lastWeights && <Button onClick={() => edit(fieldsOf(lastWeights))}>Repeat round {last}</Button>}
        <Button onClick={() => setPasting(!isPasting)}>
          {isPasting ? "Close the box" : "Paste from a spreadsheet"}
        </Button>
        <Button onClick={() => edit([])}>All cash</Button>
      </div>
      {isPasting && <Paste rules={rules} onRead={(read) => edit(fieldsOf(read))} />}
      {(rules.rank === "m6_rank" || hadForecasts) && (
        <Notice tone="warn">
          This form seals weights alone. To give forecasts too, use the command line.
        </Notice>
      )}
      <div class="portfolio">
        <WeightFields season={season} round={round} fields={fields} onFields={edit} />
        <Total weights={fields.map((text) => readPercent(text ?? "") ?? 0n)} rules={rules} />
      </div>
      {isOpen && (
        <Seal
          {...props}
          round={round}
          fields={fields}
          isTyped={draft !== null}
          isSealed={isSame(fields, sealed)}
        />
      )}
      {isOpen && next < rules.rounds.length && (
        <details class="more" open={rules.kind === "held-out" || undefined}>
          <summary>Decide another round</summary>
          <Choice
            label="Round"
            value={round}
            options={rules.rounds
              .slice(next - 1, next - 1 + ROUNDS_OFFERED)
              .map((_, at) => [next + at, `Round ${next + at}, due ${showTime(deadline(rules, next + at))}`])}
            onValue={(other) => {
              keep(draft && !isSame(fields, sealed) ? { round: other, fields } : null);
              choose(other);
            }}
          />
        </details>
      )}
    </Panel>
  );
}

function Seal(props: EntryProps & { round: number; fields: Fields; isTyped: boolean; isSealed: boolean }) {
  const { session, player, season, entry, round, fields, isTyped, isSealed } = props;
  const task = useTask();
  const parsed = season.rules.assets.map((_, place) => readPercent(fields[place] ?? ""));
  const weights = trimRounding(
    parsed.map((weight) => weight ?? 0n),
    season.rules,
  );
  const unreadable = season.rules.assets[parsed.indexOf(null)];
  const fault = unreadable
    ? `The weight of ${unreadable} is not a number. Write one such as 12.5.`
    : findBreach(weights, season.rules);
  const current = player.state.slot(entry, round).sealed.at(-1);
  const seal = () => session.act(decide(nameOf(entry), round, weights));
  const verb = current
    ? "Replace my decision"
    : isTyped && !weights.some(Boolean)
      ? "Seal all cash"
      : "Seal my decision";
  const standing = () => {
    if (!isSealed)
      return isTyped
        ? "These weights are not sealed yet."
        : "Set a weight first. Sealing then locks your decision, and signs it with your key.";
    const logged = player.league.snapshot.state.slot(entry, round).sealed.at(-1);
    const isIn = current && logged && equal(current.digest, logged.digest);
    return isIn
      ? "These weights are sealed and in. Change them to replace your decision."
      : "These weights are sealed, but not in yet.";
  };
  return (
    <div class="sealing">
      {fault && isTyped && <Notice tone="warn">{fault}</Notice>}
      <Fault of={task} />
      <Button
        kind="main"
        off={!isTyped || isSealed || fault !== null || task.busy}
        onClick={() => task.run(seal)}
      >
        {task.busy ? "Sealing…" : `${verb} for round ${round}`}
      </Button>
      <p class="hint" role="status">
        <strong>{standing()}</strong>
      </p>
      <p class="hint">{secrecy(season.rules)} You can replace it until the deadline.</p>
    </div>
  );
}

function whyShut(season: Season, round: number): string {
  const isPlayed = round <= lastRound(season);
  return `Round ${round} ${isPlayed ? `closed on ${showTime(deadline(season.rules, round))}` : "will not be played"}`;
}

function secrecy(rules: Rules): string {
  if (isPrivate(rules)) {
    return "A sealed decision stays private, but the operator can read it at once, and can give others a viewing key.";
  }
  if (rules.reveal.chain && !isQuicknet(rules.reveal.chain)) {
    return "A sealed decision is timelocked, but not to drand’s public chain. Whoever runs this season’s chain could read it at once.";
  }
  return {
    self: "Only you can open a sealed decision. This page does that when you visit after its round has ended.",
    operator: "The operator can read a sealed decision at once. Others see it after its round has ended.",
    drand: "A timelock hides a sealed decision from everyone, the operator too, until its round has ended.",
  }[rules.reveal.seal];
}
