import { useEffect, useState } from "preact/hooks";
import type { Connection } from "../entrant/connection.ts";
import { LeagueError } from "../ledger/errors.ts";
import type { SignedBoard } from "../protocol/boards.ts";
import { isPrivate } from "../protocol/season.ts";
import { type Entry, isBoardStale, type Season } from "../protocol/state.ts";
import { FIGURE_SCALE } from "../scoring/board.ts";
import { showReturn } from "../verifier/rows.ts";
import { verdictWord } from "../verifier/words.ts";
import { Notice, Panel } from "./parts.tsx";
import { pageOf, verifierOf } from "./words.ts";

export function Standing({ league, season, entry }: { league: Connection; season: Season; entry: Entry }) {
  const [read, setRead] = useState<{ record: number; board: SignedBoard | null } | null>(null);
  const signed = season.board;
  const isRead = Boolean(read?.board) && read?.record === signed?.record;
  useEffect(() => {
    if (!signed || isRead) return;
    const unread = (error: unknown) => (error instanceof LeagueError ? null : Promise.reject(error));
    league
      .board(signed.digest)
      .catch(unread)
      .then((board) => setRead({ record: signed.record, board }));
  }, [signed, league.readAt]);
  if (entry.strategy.record >= league.snapshot.log.size) return null;
  const board = read?.board;
  const page = pageOf(league, season.name, entry.name);
  const row =
    board && board.through_round >= entry.firstRound && board.rows.find((each) => each.entry === entry.name);
  // An unranked row counts the rounds that were not revealed as flat, so its return is not hers.
  const gain = row && row.position !== null ? row.figures.get("total_return") : null;
  return (
    <Panel title="Your standing">
      {entry.ruledOut !== null && (
        <Notice tone="bad">
          The operator disqualified {entry.name}, in record {entry.ruledOut}.
        </Notice>
      )}
      {entry.withdrawn && entry.withdrawn.record < league.snapshot.log.size && (
        <p>
          {entry.name} is withdrawn, and holds nothing from round {entry.withdrawn.round} on. It cannot be
          eligible.
        </p>
      )}
      {row ? (
        <>
          <dl class="tiles">
            <div>
              <dt>Position</dt>
              <dd>{row.position === null ? "Unranked" : `${row.position} of ${board.rows.length}`}</dd>
            </div>
            <div>
              <dt>Return</dt>
              <dd>{gain === null || gain === undefined ? "–" : showReturn(Number(gain) / FIGURE_SCALE)}</dd>
            </div>
            <div>
              <dt>Verdict</dt>
              <dd>{verdictWord(row.verdict)}</dd>
            </div>
          </dl>
          {row.position === null && row.verdict !== "disqualified" && (
            <p>
              Some of your rounds had not been {entry.decides === "code" ? "run" : "revealed"} when this board
              was signed.
            </p>
          )}
          <p class="hint">
            From the {board.final ? "final" : "provisional"} board through round {board.through_round}, as the
            operator signed it in record {read?.record}.{" "}
            {isPrivate(season.rules) && (season.publishedKey?.through ?? 0) < board.through_round
              ? "The season is private, so this is only the operator’s claim."
              : "This page has not recomputed it."}
            {isBoardStale(season) && " A correction or a ruling has come since, so it may change."}{" "}
            <a href={verifierOf(league, season.name, entry.name)}>Verify it on this device</a>.
          </p>
        </>
      ) : (
        <p>
          {!signed || board
            ? "Not scored yet."
            : read
              ? "The latest board could not be read."
              : "Reading the board…"}
        </p>
      )}
      {page && (
        <p>
          <a href={page}>Your entry’s page</a> has the reasons, the charts and any cautions.
        </p>
      )}
    </Panel>
  );
}
