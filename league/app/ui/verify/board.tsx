/** A board that this verifier computed. Nothing on it is green, since it rests on prices that were not checked. */

import { useMemo, useState } from "preact/hooks";
import { showCount } from "../../protocol/values.ts";
import { headingsOf, RANKS, type ShownRow } from "../../verifier/rows.ts";
import type { Caution } from "../../verifier/verification.ts";
import { boardNotes, legend, verdictWord } from "../../verifier/words.ts";
import { Field, Notice } from "../parts.tsx";
import { link } from "../places.ts";
import { labelOf, Tags } from "./cautions.tsx";
import { Some, Text } from "./lists.tsx";
import type { Result, ShownBoard } from "./worker.ts";

const FIRST_ROWS = 20;

/** `entry` is the one whose page the reader came from. */
export function Board({ board, result, entry }: { board: ShownBoard; result: Result; entry?: string }) {
  const { season, record, through_round, changes } = board;
  const cautions = result.cautions.filter((each) => (each.season ?? season) === season);
  const shared = [
    ...(board.later === null ? [] : ["superseded"]),
    ...(result.rehearsal ? ["rehearsal"] : []),
    ...(changes.length ? ["custom rules"] : []),
    ...cautions.filter((each) => !each.entries.length).map(labelOf),
  ];
  return (
    <section class="panel board">
      <p class="kicker">
        {board.matches ? "Computed on this device" : "The right board, which was not signed"}
      </p>
      <h2>
        {season}{" "}
        <span class="tag">{!through_round ? "Not scored yet" : board.final ? "Final" : "Provisional"}</span>
        <Tags of={[...shared, ...cautions.map(labelOf)]} />
      </h2>
      {!result.ok && (
        <Notice tone="bad">
          {board.matches
            ? "The league failed a check, so do not rely on this board."
            : `Record ${showCount(record)} signed another board. This is the one that the log gives at that point. Nothing after it was checked, and no cautions were looked for.`}
        </Notice>
      )}
      <p>
        {through_round ? `Through round ${through_round} of ${board.rounds}. ` : "It scores no round. "}
        {board.matches && `The operator signed exactly this board, in record ${showCount(record)}. `}
        {through_round > 0 && `Ranked by ${RANKS[board.rank]?.words}, on the operator’s prices.`}
      </p>
      {boardNotes(board).map((note) => (
        <Notice key={note} tone="warn">
          <Text of={note} />
        </Notice>
      ))}
      {board.later !== null && link.has("board") && (
        <p>
          <a href={location.hash.replace(/&board=[^&]*/g, "")}>Verify the latest board</a>
        </p>
      )}
      {through_round > 0 && <Rows {...{ board, cautions, shared, entry }} />}
      <p class="hint">
        The hash of this board is <code>{board.digest}</code>
      </p>
    </section>
  );
}

interface RowsProps {
  board: Pick<ShownBoard, "season" | "rank" | "final" | "rows">;
  cautions: Caution[];
  /** The labels of every eligible row. */
  shared: string[];
  entry?: string;
}

export function Rows({ board, cautions, shared, entry }: RowsProps) {
  const [sought, seek] = useState("");
  const labels = useMemo(() => labelsByEntry(cautions), [cautions]);
  const own = board.rows.filter((row) => row.entry === entry);
  const part = sought.trim().toLowerCase();
  const rows = [...own, ...board.rows.filter((row) => row.entry !== entry)].filter((row) =>
    row.entry.toLowerCase().includes(part),
  );
  const labelsOf = (row: ShownRow) => [
    ...(row.verdict === "eligible" ? ["unconfirmed", ...shared] : []),
    ...(labels.get(row.entry) ?? []),
  ];
  return (
    <>
      {entry && !own.length && <p>{entry} is not on this board.</p>}
      {board.rows.length > FIRST_ROWS && (
        <Field label="Find an entry" type="search" value={sought} onValue={seek} />
      )}
      <Some of={rows} first={FIRST_ROWS} name="entries">
        {(shown) => (
          <table aria-label={`The board of ${board.season}`}>
            <thead>
              <tr>
                <th>#</th>
                <th>Entry and verdict</th>
                {headingsOf(board.rank).map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((row) => (
                <Row key={row.entry} row={row} labels={labelsOf(row)} isOwn={row.entry === entry} />
              ))}
            </tbody>
          </table>
        )}
      </Some>
      <p class="hint">
        {!rows.length && (part ? "No entry matches. " : "There are no entries. ")}
        {own.length > 0 && `${entry} is shown first, since you came from its page. `}
        {board.final &&
          !board.rows.some((row) => row.verdict === "eligible") &&
          "Nobody has shown skill: a position is a place in the contest, and no more. "}
        {legend(board.rows)}
      </p>
    </>
  );
}

function labelsByEntry(cautions: Caution[]): Map<string, Set<string>> {
  const labels = new Map<string, Set<string>>();
  for (const caution of cautions) {
    for (const name of caution.entries)
      labels.set(name, (labels.get(name) ?? new Set()).add(labelOf(caution)));
  }
  return labels;
}

function Row({ row, labels, isOwn }: { row: ShownRow; labels: string[]; isOwn: boolean }) {
  return (
    <tr aria-current={isOwn || undefined}>
      <td>{row.position ?? "–"}</td>
      <th scope="row">
        <b>{row.entry}</b> <span class="verdict">{verdictWord(row.verdict)}</span>
        <Tags of={labels} />
      </th>
      {row.figures.map((figure, at) => (
        <td key={at}>{figure}</td>
      ))}
    </tr>
  );
}
