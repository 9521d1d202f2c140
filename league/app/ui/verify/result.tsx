/** A verification in plain words. Its best answer is "unconfirmed", since it has no prices but the operator's. */

import * as v from "valibot";
import { Name, showCount } from "../../protocol/values.ts";
import { advice, headline } from "../../verifier/words.ts";
import { Copyable, Notice, Panel } from "../parts.tsx";
import { link } from "../places.ts";
import { Board } from "./board.tsx";
import { CautionList } from "./cautions.tsx";
import { Some, Text } from "./lists.tsx";
import type { Job, Result } from "./worker.ts";

const BLANKS = {
  LEAGUE: "the league’s link or folder",
  ID: "the league’s id, as you got it from elsewhere",
  PRICES: "a file of prices from a source that you trust",
  CLOSE: 'when those prices are fixed, such as "16:00 America/New_York"',
  RATE: "what cash earned a year, such as 4%",
  POLICY: "a file that names the witnesses whom you trust, which “league policy FILE” starts for you",
  RECEIPT: "a receipt that you kept",
  CHECKPOINT: "a checkpoint that you kept",
  KEY: "a viewing key file",
};

function titleOf({ ok, assurance, checks, league_id, failure }: Result): string {
  if (ok) {
    return `The log is consistent. Its prices${checks.boards === "pass" ? "" : " and private boards"} are not checked`;
  }
  if (checks.identity === "fail") return "This is not the league that you named";
  if (assurance === "contradicted") return "Your own evidence contradicts this league";
  return league_id === null && failure?.index === null
    ? "No league could be read there"
    : "This league does not verify";
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function Headline({ result, job }: { result: Result; job: Job }) {
  const { failure, league_id, origin } = result;
  const answer = { ...result, boards: [] };
  const { word, meaning } = headline(answer);
  const seen = link.get("seen");
  return (
    <Panel step={word} title={titleOf(result)}>
      {failure ? (
        <Notice tone="bad">
          {failure.index !== null && <b>At record {showCount(failure.index)}: </b>}
          <Text of={failure.reason.replace(/^its? /, capitalised)} />
        </Notice>
      ) : (
        <p>
          {meaning} <b>{capitalised(advice(answer))}</b> False prices would pass here too. The site’s pages
          were not checked either, so compare what they showed with the board below.
        </p>
      )}
      <dl class="pairs">
        <dt>Read from</dt>
        <dd>{job.folder ? <Text of={job.place} /> : <a href={job.place}>{job.place}</a>}</dd>
        {league_id && (
          <>
            <dt>League</dt>
            <dd>
              <Text of={origin ?? ""} />
            </dd>
            <dt>Id</dt>
            <dd>
              <code>{league_id}</code>
              <p class="hint">
                {result.checks.identity === "pinned"
                  ? "It is the id that you or your link gave."
                  : "You gave no id, so compare this one with one that you got elsewhere."}
              </p>
            </dd>
          </>
        )}
      </dl>
      {seen && league_id && seen !== league_id && (
        <Notice tone="bad">The page that sent you here showed a league with another id.</Notice>
      )}
    </Panel>
  );
}

export function Findings({ result }: { result: Result }) {
  const { contradictions, cautions, flagged } = result;
  if (result.league_id === null) return null;
  return (
    <>
      {contradictions.length > 0 && (
        <section>
          <h2>Where your evidence disagrees</h2>
          <CautionList of={contradictions} tone="bad" />
        </section>
      )}
      {cautions.length > 0 && (
        <section>
          <h2>Cautions</h2>
          <p>Each is a reason not to take a board at its word.</p>
          <CautionList of={cautions} tone="warn" />
        </section>
      )}
      <Checks result={result} />
      {flagged.length > 0 && (
        <section>
          <h2>Flagged records</h2>
          <Some of={flagged} first={50} name="records">
            {(shown) => (
              <p class="notice warn">
                A key signed these after its owner says that it was stolen: {shown.join(", ")}.
              </p>
            )}
          </Some>
        </section>
      )}
      <Boards result={result} />
      <Unchecked result={result} />
    </>
  );
}

function Checks({ result: { checks, says } }: { result: Result }) {
  const toneOf = (status: string) =>
    status === "fail" ? "bad" : /^(pass|pinned|witnessed)$/.test(status) ? "" : "warn";
  return (
    <section>
      <h2>The checks</h2>
      <dl class="pairs checks">
        {Object.entries(checks).map(([check, status]) => (
          <>
            <dt>{check}</dt>
            <dd>
              <span class={`tag ${toneOf(status)}`}>{status}</span> <Text of={says[check] ?? ""} />
            </dd>
          </>
        ))}
      </dl>
    </section>
  );
}

function Boards({ result }: { result: Result }) {
  // Anyone can make a link, so one must not put its own words on this screen.
  const [wanted, entry] = [link.get("season"), link.get("entry")].map((name) =>
    v.is(Name, name) ? name : undefined,
  );
  const boards = new Map(result.boards.map((board) => [board.season, board]));
  const claimed = new Set(
    result.cautions.flatMap(({ code, season }) => (code === "claimed" && season) || []),
  );
  const seasons = new Set([
    ...(wanted && result.ok ? [wanted] : []),
    ...[...boards.keys()].reverse(),
    ...claimed,
  ]);
  if (result.ok && !seasons.size) return <p>No board was computed, so there are no figures to show.</p>;
  return (
    <Some of={[...seasons]} first={5} name="seasons">
      {(shown) =>
        shown.map((season) => {
          const board = boards.get(season);
          return board ? (
            <Board key={season} board={board} result={result} entry={season === wanted ? entry : undefined} />
          ) : (
            <section key={season} class="panel">
              <h2>{season}</h2>
              <p>
                {claimed.has(season)
                  ? "Its board is only the operator’s claim, so no figures are shown. Add a viewing key below to recompute it."
                  : "This log has no board of that name that could be recomputed, so no figures are shown."}
              </p>
            </section>
          );
        })
      }
    </Some>
  );
}

function Unchecked({ result: { not_checked, not_proved, command } }: { result: Result }) {
  const words = command.split(" ");
  return (
    <>
      <section>
        <h2>What this did not check</h2>
        <ul class="points">
          {not_checked.map(({ code, says }) => (
            <li key={code}>{says}</li>
          ))}
        </ul>
        <p>
          This command, from the Python package <code>forward-league</code>, checks those too. It fails unless
          your own evidence confirms the record.
        </p>
        <Copyable text={command} label="Copy the command" />
        <p class="hint">
          To get the command, run <code>pip install .</code> in a copy of the project. Replace the words in
          capitals.
          {Object.entries(BLANKS).map(
            ([blank, meaning]) => words.includes(blank) && ` ${blank} is ${meaning}.`,
          )}
        </p>
      </section>
      <section>
        <h2>What no verifier proves</h2>
        <ul class="points">
          {not_proved.map((says) => (
            <li key={says}>{says}</li>
          ))}
        </ul>
      </section>
    </>
  );
}
