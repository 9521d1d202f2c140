/** The form in which a round's decision is set and sealed. */

import { useEffect, useState } from "preact/hooks";
import * as v from "valibot";
import { decide } from "../entrant/actions.ts";
import { readPercent } from "../entrant/paste.ts";
import type { Player } from "../entrant/player.ts";
import { knownDecision } from "../entrant/sealing.ts";
import { deadline, isOpen, nextOpenRound } from "../protocol/calendar.ts";
import { isPrivate, type Rules } from "../protocol/season.ts";
import { type Entry, nameOf, type Season, type State } from "../protocol/state.ts";
import { showTime } from "../protocol/values.ts";
import { findBreach, hasForecasts, weightsOf } from "../protocol/weights.ts";
import { Button, Choice, Fault, Notice, Panel, useTask } from "./parts.tsx";
import { saveParcel } from "./sent.tsx";
import type { Session } from "./session.ts";
import { type Fields, fieldsOf, Paste, Total, WeightFields } from "./weights.tsx";

export interface EntryProps {
  session: Session;
  player: Player;
  season: Season;
  entry: Entry;
}

const ROUNDS_OFFERED = 500;

/** What she has typed. It is kept on the device until the log has the same weights. */
const Draft = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ round: v.number(), fields: v.array(v.nullable(v.string())) }),
);
type Draft = v.InferOutput<typeof Draft>;

function useDraft({ player, season, entry }: EntryProps): [Draft | null, (draft: Draft | null) => void] {
  const place = `draft/${season.name}/${entry.name}`;
  const [draft, setDraft] = useState<Draft | null>(() =>
    v.parse(v.fallback(v.nullable(Draft), null), player.store.get(place)),
  );
  const keep = (next: Draft | null) => {
    player.store.set(place, next && JSON.stringify(next));
    setDraft(next);
  };
  const isLogged =
    draft &&
    isSame(draft.fields, weightsIn(player.league.snapshot.state, player, entry, draft.round), season.rules);
  // Only a change in the log ends a draft. One that merely passes through the sealed weights stays as typed.
  const logged = draft && player.league.snapshot.state.slot(entry, draft.round).revisions;
  useEffect(() => void (isLogged && keep(null)), [logged]);
  return [draft, keep];
}

function weightsIn(state: State, { keys }: Player, entry: Entry, round: number): bigint[] | null {
  const decision = knownDecision(state, keys, entry, round);
  return decision && weightsOf(decision);
}

function isSame(fields: Fields, weights: bigint[] | null, { assets }: Rules): boolean {
  return (
    weights !== null &&
    assets.every((_, place) => readPercent(fields[place] ?? "") === (weights[place] ?? 0n))
  );
}

export function Decide(props: EntryProps) {
  const { session, player, season, entry } = props;
  const { rules } = season;
  const { state, league } = player;
  const [draft, keep] = useDraft(props);
  const [chosen, choose] = useState(0);
  const task = useTask();
  const [isPasting, setPasting] = useState(false);
  const [notes, setNotes] = useState<string[]>([]);
  const next = nextOpenRound(season, league.now());
  const isOpenNow = (round: number) => round <= rules.rounds.length && isOpen(season, round, league.now());
  const round = draft?.round ?? (next && Math.max(next, Math.min(chosen, rules.rounds.length)));
  if (entry.decides === "code" || entry.withdrawn || !round) return null;

  const sealed = weightsIn(state, player, entry, round);
  const fields = draft?.fields ?? fieldsOf(sealed ?? []);
  const parsed = rules.assets.map((_, place) => readPercent(fields[place] ?? ""));
  const weights = parsed.map((weight) => weight ?? 0n);
  const unreadable = rules.assets[parsed.indexOf(null)];
  const breach = unreadable
    ? `The weight of ${unreadable} is not a number. Write one such as 12.5.`
    : findBreach(weights, rules);
  const last = entry.decided.findLast((each) => each < round);
  const isSealed = isSame(fields, sealed, rules);
  const lastWeights = last ? weightsIn(state, player, entry, last) : null;
  const edit = (changed: Fields, said: string[] = []) => {
    keep({ round, fields: changed });
    choose(round);
    setNotes(said);
    task.run(() => {});
  };
  const seal = async () => {
    keep({ round, fields });
    setNotes([]);
    const id = await session.act(decide(nameOf(entry), round, weights));
    const fate = player.fates.find((each) => each.id === id);
    if (fate && !league.server) saveParcel(player, fate);
  };
  const current = state.slot(entry, round).sealed.at(-1);
  const verb = `${current ? "Replace my decision for" : "Seal"}${current ? "" : weights.some(Boolean) ? " my decision for" : " all cash for"} round ${round}`;
  const later = Array.from(
    { length: Math.min(rules.rounds.length - (next ?? Infinity) + 1, ROUNDS_OFFERED) },
    (_, at) => (next ?? 0) + at,
  );
  const hadForecasts = [round, last ?? 0].some((each) =>
    hasForecasts(knownDecision(state, player.keys, entry, each) ?? new Uint8Array()),
  );
  return (
    <Panel step={entry.decided.length ? undefined : "Step 4 of 4"} title={`Your weights for round ${round}`}>
      <div class="buttons">
        {lastWeights && <Button onClick={() => edit(fieldsOf(lastWeights))}>Repeat round {last}</Button>}
        <Button onClick={() => setPasting(!isPasting)}>
          {isPasting ? "Close the box" : "Paste from a spreadsheet"}
        </Button>
        <Button onClick={() => edit([])}>Clear</Button>
      </div>
      {isPasting && <Paste rules={rules} onRead={(read, said) => edit(fieldsOf(read), said)} />}
      {notes.length > 0 && <Notice tone="plain">{notes.join(" ")} Check them below.</Notice>}
      {(rules.rank === "m6_rank" || hadForecasts) && (
        <Notice tone="warn">
          This form seals weights alone. To give forecasts too, use the command line.
        </Notice>
      )}
      <WeightFields season={season} round={round} fields={fields} onFields={edit} />
      <div class="sealing">
        <Total weights={weights} rules={rules} />
        {isOpenNow(round) ? (
          <>
            {breach && draft && <Notice tone="warn">{breach}</Notice>}
            <Fault of={task} />
            <Button kind="main" off={Boolean(breach) || isSealed || task.busy} onClick={() => task.run(seal)}>
              {task.busy ? "Sealing…" : verb}
            </Button>
            <p class="hint" role="status">
              {!isSealed
                ? draft && "These weights are not sealed yet."
                : (current?.record ?? Infinity) < league.snapshot.log.size
                  ? "These weights are sealed and in. Change them to replace your decision."
                  : "These weights are sealed, but not in yet."}
            </p>
          </>
        ) : (
          <Notice tone="bad">
            <p>
              Round {round}{" "}
              {round > rules.rounds.length || season.cancelled
                ? "will not be played"
                : `closed on ${showTime(deadline(rules, round))}`}
              , and the log as last read does not have these weights.
            </p>
            <div class="buttons">
              {next && (
                <Button onClick={() => task.run(() => keep({ round: next, fields }))}>
                  Keep them for round {next}
                </Button>
              )}
              <Button onClick={() => task.run(() => keep(null))}>Discard them</Button>
            </div>
          </Notice>
        )}
      </div>
      <p class="hint">{secrecy(rules)} You can replace it until the deadline.</p>
      {later.length > 1 && isOpenNow(round) && (
        <details class="more" open={rules.kind === "held-out" || undefined}>
          <summary>Decide another round</summary>
          <Choice
            label="Round"
            value={round}
            options={later.map((each) => [each, `Round ${each}, due ${showTime(deadline(rules, each))}`])}
            onValue={(other) => {
              keep(draft && !isSealed ? { round: other, fields } : null);
              choose(other);
            }}
          />
        </details>
      )}
    </Panel>
  );
}

function secrecy(rules: Rules): string {
  if (isPrivate(rules))
    return "A sealed decision stays private, but the operator can read it at once, and can give others a viewing key.";
  return {
    self: "Only you can open a sealed decision. This page does that when you visit after its round has ended.",
    operator: "The operator can read a sealed decision at once. Others see it after its round has ended.",
    drand: "A timelock hides a sealed decision from everyone, the operator too, until its round has ended.",
  }[rules.reveal.seal];
}
