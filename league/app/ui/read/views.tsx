/** The three things that a short page can stand for: records, an entry's rounds, and a board's rows. */

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { toHex } from "../../ledger/bytes.ts";
import type { LogRecord } from "../../ledger/records.ts";
import { Web } from "../../ledger/sources.ts";
import { isPrivate } from "../../protocol/season.ts";
import { counted, showCount } from "../../protocol/values.ts";
import { sizeOf, sum, WHOLE } from "../../protocol/weights.ts";
import { computedRow } from "../../verifier/boards.ts";
import { departures } from "../../verifier/departures.ts";
import { RANKS, showFigure, shownRow } from "../../verifier/rows.ts";
import { noAwardsNote } from "../../verifier/words.ts";
import { Notice } from "../parts.tsx";
import { link } from "../places.ts";
import { Rows } from "../verify/board.tsx";
import { Tags } from "../verify/cautions.tsx";
import { Text } from "../verify/lists.tsx";
import { entryPage, slug } from "../words.ts";
import {
  type BoardPart,
  fieldsOf,
  type Opened,
  RECORDS_PER_PAGE,
  type RecordsPart,
  type RoundsPart,
} from "./load.ts";
import { isNotable, sentenceOf } from "./sentences.ts";

const MOST_ASSETS = 16;
/** The sizes of weight at which a cell gets darker. */
const SHADES = [0.05, 0.15, 0.3, 0.6];

type With<T> = T & { opened: Opened };

/** A link to a page of the league's site, or only its words if the league was read from a folder. */
export function Page({ opened, path, children }: With<{ path?: string; children: ComponentChildren }>) {
  const { source } = opened.log;
  return path && source instanceof Web ? <a href={new URL(path, source.url).href}>{children}</a> : children;
}

function boardPage(season: string, record: number): string {
  return `seasons/${slug(season)}/boards/${record}.html`;
}

function recordsLink(index: number, isWanted = false): string {
  const kept = [...link].filter(([key]) => key === "league" || key === "id");
  const from = index - (index % RECORDS_PER_PAGE);
  return `#read&${new URLSearchParams([["from", `${from}`], ...kept])}${isWanted ? `&record=${index}` : ""}`;
}

function Index({ of }: { of?: number }) {
  return of === undefined ? null : <a href={recordsLink(of, true)}>{showCount(of)}</a>;
}

function dayOf({ time }: LogRecord): string {
  return new Date(1000 * time).toUTCString().slice(5, 16).replace(/^0/, "");
}

function Title({ of, children }: { of: string; children?: ComponentChildren }) {
  useEffect(() => {
    document.title = of;
  }, [of]);
  return (
    <h1>
      {of}
      {children}
    </h1>
  );
}

export function Records({ opened, records, first, wanted }: With<RecordsPart>) {
  const stop = first + records.length;
  useEffect(() => {
    const line = document.querySelector<HTMLElement>(".timeline [aria-current]");
    if (line) line.focus();
    else scrollTo(0, 0);
  }, [first, wanted]);
  const turning = (
    <p class="turning">
      {first > 0 && <a href={recordsLink(first - 1)}>← Earlier</a>}
      {stop < opened.log.checkpoint.size && <a href={recordsLink(stop)}>Later →</a>}
    </p>
  );
  return (
    <>
      <p>
        <Page opened={opened} path="log/index.html">
          The log
        </Page>
      </p>
      <Title of={`Records ${showCount(first)} to ${showCount(stop - 1)}`} />
      {turning}
      <ol class="timeline">
        {records.map((record) => (
          <Line key={record.index} opened={opened} record={record} isWanted={record.index === wanted} />
        ))}
      </ol>
      {turning}
      <p class="hint">Times are the operator’s, in UTC.</p>
    </>
  );
}

function Line({ opened, record, isWanted }: With<{ record: LogRecord; isWanted: boolean }>) {
  const { index, time, statement } = record;
  const { season, entry, ruling } = fieldsOf(record);
  const named = ruling && "entry" in ruling ? ruling.entry : entry;
  const pages: Record<string, () => string> = {
    "board-published": () => boardPage(season, index),
    "data-corrected": () => `seasons/${slug(season)}/corrections/${index}.html`,
  };
  return (
    <li
      class={isNotable(statement) ? "notable" : undefined}
      aria-current={isWanted || undefined}
      tabIndex={-1}
    >
      <Index of={index} />
      <span class="when">
        {dayOf(record)}, {new Date(1000 * time).toISOString().slice(11, 19)}
      </span>
      <code>
        <Page opened={opened} path={named ? entryPage(season, named) : pages[statement.kind]?.()}>
          {statement.kind}
        </Page>
      </code>
      <Text of={sentenceOf(statement)} />
    </li>
  );
}

export function Rounds({ opened, rules, entry, said, turns }: With<RoundsPart>) {
  const length = Math.max(...turns.map(({ weights }) => weights?.length ?? 0));
  const held = Array.from({ length }, (_, place) => ({
    place,
    size: sum(turns.map((turn) => sizeOf(turn.weights?.[place] ?? 0n))),
  })).filter(({ size }) => size);
  const columns = held
    .toSorted((a, b) => Number(b.size - a.size))
    .slice(0, MOST_ASSETS)
    .sort((a, b) => a.place - b.place);
  return (
    <>
      <p>
        <Page opened={opened} path={`${entryPage(rules.name, entry)}#rounds`}>
          <Text of={`${rules.name} / ${entry}`} />
        </Page>
      </p>
      <Title of={`Rounds ${turns[0]?.round} to ${turns.at(-1)?.round}`} />
      <Notice tone="warn">
        Only the reveals were read from the log. The rest comes from the link that opened this page, and was
        not checked: that they counted, where the commitments are, and why a round has no weights.
      </Notice>
      <p>Weights are in percent of capital, as decided: blue is long and orange is short.</p>
      <div class="scroll">
        <table aria-label="Weights by round">
          <thead>
            <tr>
              <th>Round</th>
              {columns.map(({ place }) => (
                <th key={place}>
                  <Text of={rules.assets[place] ?? `Asset ${place + 1}`} />
                  {said.has(place) && (
                    <small>
                      The link says <Text of={`“${said.get(place)}”`} />
                    </small>
                  )}
                </th>
              ))}
              <th>Gross</th>
              <th>Committed</th>
              <th>Revealed</th>
              <th>On</th>
            </tr>
          </thead>
          <tbody>
            {turns.toReversed().map(({ round, committed, revisions = 0, revealed, weights }) => (
              <tr key={round}>
                <th scope="row">{round}</th>
                {weights ? (
                  <>
                    {columns.map(({ place }) => (
                      <Weight key={place} share={shareOf(weights[place] ?? 0n)} />
                    ))}
                    <td>{showFigure(100 * shareOf(sum(weights.map(sizeOf))), 1)}</td>
                  </>
                ) : (
                  <td class="absent" colSpan={columns.length + 1}>
                    {revealed
                      ? "Unreadable, or outside the mandate"
                      : `${committed ? "Sealed" : "No decision"}, the link says`}
                  </td>
                )}
                <td>
                  {revisions > 1 && <small>{revisions} revisions </small>}
                  <Index of={committed} />
                </td>
                <td>
                  <Index of={revealed?.index} />
                </td>
                <td class="when">{revealed && dayOf(revealed)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="hint">
        The links are record indexes. Assets have the names with which the season opened.
        {held.length > MOST_ASSETS &&
          ` The ${counted(held.length - MOST_ASSETS, "asset")} held least have no column, and count in the gross.`}
      </p>
    </>
  );
}

function shareOf(weight: bigint): number {
  return Number(weight) / Number(WHOLE);
}

function Weight({ share }: { share: number }) {
  if (!share) return <td>·</td>;
  const shade = SHADES.filter((size) => size <= Math.abs(share)).length;
  return <td class={`${share > 0 ? "long" : "short"} shade${shade}`}>{showFigure(100 * share, 1)}</td>;
}

export function Standings({ opened, rules, record, board }: With<BoardPart>) {
  const { through_round, final, no_awards } = board;
  const rows = board.rows.map((row) => shownRow(computedRow(row), rules.rank));
  const shared = [
    ...(opened.league.rehearsal ? ["rehearsal"] : []),
    ...(isPrivate(rules) ? ["private"] : []),
    ...(departures(rules).length ? ["custom rules"] : []),
  ];
  const page = (words: string) => (
    <Page opened={opened} path={boardPage(rules.name, record.index)}>
      {words}
    </Page>
  );
  return (
    <div class="board">
      <p>{page(`${rules.name} / the board of record ${showCount(record.index)}`)}</p>
      <Title of={through_round ? `Through round ${through_round}` : "Before round 1"}>
        {" "}
        <span class="tag">{!through_round ? "Not scored yet" : final ? "Final" : "Provisional"}</span>
        <Tags of={shared} />
      </Title>
      <Notice tone="warn">
        This board may have been restated since, or its prices corrected. {page("Its page")} says so if it
        was, and has any other cautions.
        {no_awards && ` ${noAwardsNote(no_awards)}`}
        {isPrivate(rules) &&
          " The season is private, so these figures are only the operator’s claim, unless that page says otherwise."}
      </Notice>
      <p>
        It is in record <Index of={record.index} />, of {dayOf(record)}.{" "}
        {through_round ? `It is ranked by ${RANKS[rules.rank]?.words}.` : "It scores no round."}
      </p>
      {through_round > 0 && (
        <Rows board={{ season: rules.name, rank: rules.rank, final, rows }} cautions={[]} shared={shared} />
      )}
      <p class="hint">
        The hash of this board is <code>{toHex(fieldsOf(record).board)}</code>
      </p>
    </div>
  );
}
