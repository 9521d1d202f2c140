/** The page's frame, and the choice of the step that comes next. */

import { useEffect, useState } from "preact/hooks";
import type { Connection } from "../entrant/connection.ts";
import { whyUnusable } from "../entrant/identity.ts";
import { card } from "../entrant/keys.ts";
import type { Player } from "../entrant/player.ts";
import { mayEnter, nextOpenRound } from "../protocol/calendar.ts";
import { whyClosed } from "../protocol/rules/entries.ts";
import type { Season } from "../protocol/state.ts";
import { showCount, showTime } from "../protocol/values.ts";
import { Account } from "./account.tsx";
import { Deadline } from "./deadline.tsx";
import { Decide } from "./decide.tsx";
import { Doubts } from "./doubts.tsx";
import { Closed, Enter } from "./enter.tsx";
import { EntryOptions } from "./entry-options.tsx";
import { type KeyStep, KeySteps, OpenKey, Welcome } from "./keys.tsx";
import { Button, Choice, Copyable, Linked, Notice, Panel, useTask } from "./parts.tsx";
import { Rounds } from "./rounds.tsx";
import { Sent } from "./sent.tsx";
import { type Session, useSession } from "./session.ts";
import { Standing } from "./standing.tsx";
import { pageOf, verifierOf } from "./words.ts";

export function LeagueScreen(props: { league: Connection; season: string | null; isPinned: boolean }) {
  const { league } = props;
  const session = useSession(props.league);
  const [chosen, choose] = useState(props.season);
  const [keyStep, setKeyStep] = useState<KeyStep | null>(null);
  const { state } = league.snapshot;
  const { player } = session;
  const seasons = state.seasons.reverse();
  const season = seasons.find(({ name }) => name === chosen) ?? likeliest(seasons, player, league.now());
  const title = league.about.title || state.league.origin;
  const home = pageOf(league, season?.name);
  useEffect(() => {
    document.title = `Play · ${title}`;
  }, [title]);
  return (
    <>
      <header class="top">
        {home ? <a href={pageOf(league) ?? home}>{title}</a> : <strong>{title}</strong>}
        <nav aria-label="Site">
          {home && season && (
            <>
              <a href={home}>Board</a>
              <a href={`${home}#rules`}>Rules</a>
            </>
          )}
          <a href={verifierOf(league, season?.name)}>Verify</a>
        </nav>
      </header>
      <main>
        <div class="heading">
          <h1>{season?.name ?? "No season yet"}</h1>
          {state.league.rehearsal && <span class="tag">Rehearsal</span>}
          {player && <span class="who">Signed in as {player.entrant?.name ?? player.keys.name}</span>}
        </div>
        {seasons.length > 1 && (
          <Choice
            label="Season"
            value={season?.name}
            options={seasons.map(({ name }) => [name, name])}
            onValue={(name) => choose(name ?? null)}
          />
        )}
        <Doubts session={session} />
        {season && (
          <Deadline
            league={league}
            season={season}
            isIn={Boolean(player && entriesIn(player, season).length)}
          />
        )}
        {keyStep ? (
          <KeySteps session={session} step={keyStep} onStep={setKeyStep} />
        ) : player ? (
          <>
            <Sent session={session} player={player} season={season?.name} />
            <Play key={season?.name} session={session} player={player} season={season} onStep={setKeyStep} />
            <Account session={session} player={player} onStep={setKeyStep} />
          </>
        ) : (
          session.isReady && <Welcome session={session} season={season} onStep={setKeyStep} />
        )}
      </main>
      <Footer session={session} isPinned={props.isPinned} />
    </>
  );
}

function entriesIn(player: Player, season: Season) {
  return (player.entrant?.entries ?? []).filter((each) => each.season === season.name);
}

/** `seasons` are newest first. */
function likeliest(seasons: Season[], player: Player | null, now: number): Season | undefined {
  const own = seasons.filter((season) => player && entriesIn(player, season).length);
  const isOpen = (season: Season) => mayEnter(season, player?.keys.name ?? "", now);
  return own.findLast((season) => nextOpenRound(season, now)) ?? seasons.find(isOpen) ?? own[0] ?? seasons[0];
}

function Play(props: { session: Session; player: Player; season?: Season; onStep: (step: KeyStep) => void }) {
  const { session, player, onStep } = props;
  const [chosen, choose] = useState<string | null>(null);
  const { state, entrant, keys, league } = player;
  const unusable = whyUnusable(state, keys);
  if (unusable) {
    return (
      <Panel title="This key cannot play">
        <Notice tone="bad">{unusable}</Notice>
        <p>{entrant && "Open your newest key file. "}To start again under another name, sign out below.</p>
        {entrant && <OpenKey session={session} onStep={onStep} />}
      </Panel>
    );
  }
  if (!entrant && state.league.admission === "invited")
    return <Invitation session={session} player={player} />;
  if (!props.season)
    return <p>The operator has not opened a season. Your keys will work when there is one.</p>;
  const season = state.season(props.season.name);
  const entries = entriesIn(player, season).map((name) => state.entry(name));
  const closed = whyClosed(season, entrant ?? { name: keys.name, made: [] }, "sealed", league.now());
  const entry = entries.find(({ name }) => name === chosen) ?? entries.at(-1);
  if (!entry)
    return closed ? (
      <Closed league={league} season={season} why={closed} />
    ) : (
      <Enter {...{ session, player, season }} />
    );
  const about = { session, player, season, entry };
  return (
    <div key={entry.name}>
      {entries.length > 1 && (
        <Choice
          label="Entry"
          value={entry.name}
          options={entries.map(({ name }) => [name, name])}
          onValue={choose}
        />
      )}
      <Decide {...about} />
      <Standing league={league} season={season} entry={entry} />
      <Rounds {...about} />
      <EntryOptions {...about} />
      {!closed && (
        <details>
          <summary>Make another entry</summary>
          <Enter {...about} onEntered={choose} />
        </details>
      )}
    </div>
  );
}

function Invitation({ session, player }: { session: Session; player: Player }) {
  const { contact } = session.league.about;
  const task = useTask();
  return (
    <Panel step="Step 3 of 4" title="Ask to be invited">
      <p>
        This league is by invitation. Send the operator this card, which holds no secret.{" "}
        {contact && (
          <>
            The operator’s contact: <Linked text={contact} />
          </>
        )}
      </p>
      <Copyable text={card(player.keys)} label="Copy the card">
        <Button off={task.busy} onClick={() => task.run(() => session.sync())}>
          Check for my invitation
        </Button>
      </Copyable>
      <p class="hint" role="status">
        The log had no invitation for this key on {showTime(session.league.readAt)}.
      </p>
    </Panel>
  );
}

function Footer({ session, isPinned }: { session: Session; isPinned: boolean }) {
  const { league } = session;
  const task = useTask();
  return (
    <footer>
      <p>
        <strong>Whoever hosts this page could change it to lie to you, or to steal your key.</strong> The same
        file works for any league from your own disk, so you can use a copy that you got from someone you
        trust.
      </p>
      <p>
        Read {showCount(league.snapshot.log.size)} signed records on {showTime(league.readAt)}.{" "}
        <Button kind="link" off={task.busy} onClick={() => task.run(() => session.sync())}>
          Check again
        </Button>
      </p>
      <p>
        League <code>{league.id}</code>
        {!isPinned && ". Your link named no id, so compare this one with one that you got elsewhere."}
      </p>
    </footer>
  );
}
