import { useState } from "preact/hooks";
import { enter } from "../entrant/actions.ts";
import type { Connection } from "../entrant/connection.ts";
import type { Player } from "../entrant/player.ts";
import { utf8 } from "../ledger/bytes.ts";
import { mayEnter, nextOpenRound, secretUntil } from "../protocol/calendar.ts";
import { mayContinue } from "../protocol/rules/entries.ts";
import type { EntryName, Season } from "../protocol/state.ts";
import { showDuration, showTime } from "../protocol/values.ts";
import { Button, Choice, Fault, Field, Form, Linked, Notice, Panel, useTask } from "./parts.tsx";
import type { Session } from "./session.ts";

/** Where this device keeps an entry's strategy, which is needed to reveal it. */
export function strategyPlace({ season, entry }: EntryName): string {
  return `strategy/${season}/${entry}`;
}

export function Enter(props: {
  session: Session;
  player: Player;
  season: Season;
  onEntered?: (name: string) => void;
}) {
  const { session, player, season, onEntered } = props;
  const task = useTask();
  const { state, entrant, store } = player;
  const own = entrant?.name ?? player.keys.name;
  const draft = `new-strategy/${season.name}`;
  const isTaken = Boolean(state.get("entry", season.name, own));
  const [text, setText] = useState(store.get(draft) ?? "");
  const [name, setName] = useState(isTaken ? "" : own);
  const earlier = (entrant?.entries ?? []).filter((each) =>
    mayContinue(state, state.entry(each), season.rules),
  );
  const [trials, setTrials] = useState("0");
  const [continued, setContinued] = useState(-1);
  const submit = async () => {
    const entry = { season: season.name, entry: name.trim() };
    const tried = trials.trim() ? Number(trials) : Number.NaN;
    await session.act(async (context) => {
      const parcel = await enter(entry, utf8(text), tried, earlier[continued] ?? null)(context);
      if (!context.state.get("entry", entry.season, entry.entry)) store.set(strategyPlace(entry), text);
      return parcel;
    });
    onEntered?.(entry.entry);
  };
  return (
    <Panel step={onEntered ? undefined : "Step 3 of 4"} title={`Enter ${season.name}`}>
      <Form task={task} onSubmit={submit}>
        <Field
          label="Your strategy"
          hint="Say how you mean to choose. Only a fingerprint is published. To prove one day what you wrote, you will need this text, which you can save after entering."
          placeholder="such as: Hold the three assets that rose most last month."
          rows={4}
          value={text}
          onValue={(value) => {
            store.set(draft, value);
            setText(value);
          }}
        />
        {earlier.length > 0 && (
          <Choice
            label="Continue an earlier record"
            value={continued}
            options={[
              [-1, "No, start afresh"],
              ...earlier.map((each, at): [number, string] => [at, `${each.entry} in ${each.season}`]),
            ]}
            onValue={setContinued}
          />
        )}
        {earlier.length > 0 && (
          <p class="hint">
            Continuing carries the earlier entry’s evidence of skill, good or bad, into this one.
          </p>
        )}
        <details class="more" open={isTaken || undefined}>
          <summary>More options</summary>
          <Field label="The entry’s name" hint="It is public and permanent." value={name} onValue={setName} />
          <Field
            label="Other strategies that you tried"
            hint="The more you tried, the more luck could explain a good result."
            inputMode="numeric"
            value={trials}
            onValue={setTrials}
          />
        </details>
        {season.rules.reveal.seal === "self" && (
          <Notice tone="warn">
            In this season only you can open your decisions. This page does that when you visit
            {!player.league.server && ", and gives you a parcel to send"}. Your last reveal falls due{" "}
            {season.rules.kind === "forward"
              ? `on ${showTime(secretUntil(season.rules, season.rules.rounds.length))}`
              : "after the prices are released"}
            , and you then have at least {showDuration(season.rules.reveal.grace)}. If you miss that, you are
            disqualified.
          </Notice>
        )}
        <Fault of={task} />
        <Button kind="main" off={task.busy}>
          {task.busy ? "Entering…" : `Enter as ${name.trim() || "…"}`}
        </Button>
      </Form>
    </Panel>
  );
}

export function Closed({ league, season, why }: { league: Connection; season: Season; why: string }) {
  const { rules } = season;
  const { contact } = league.about;
  const isInTime = mayEnter(season, "", league.now());
  const isForCode = isInTime && (rules.entries.kinds === "code" || !rules.rounds.length);
  const mayAdmit = rules.version > 1 && rules.kind === "forward" && nextOpenRound(season, league.now());
  return (
    <Notice tone="plain">
      {why}{" "}
      {isForCode && (
        <>
          Code is entered from the command line, with <code>league commit strategy</code>.{" "}
        </>
      )}
      {mayAdmit && !isInTime && "The operator can still admit you by name. "}
      {contact && (
        <>
          The operator’s contact: <Linked text={contact} />
        </>
      )}
    </Notice>
  );
}
