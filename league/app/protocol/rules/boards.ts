/** The rules for what an operator records about the log itself: boards and anchors. */

import * as v from "valibot";
import { equal } from "../../ledger/bytes.ts";
import { Bytes, Count, decode, exact, Hash } from "../../ledger/codec.ts";
import { Corrupt, Refused } from "../../ledger/errors.ts";
import { differingKey, formatBoard, SignedBoard } from "../boards.ts";
import { isSettled, throughRound } from "../calendar.ts";
import { findClaimFault, keysLacking, withClaimedEvidence } from "../claims.ts";
import { project } from "../projection.ts";
import type { Reader } from "../reader.ts";
import { isFinal } from "../rounds.ts";
import { isPrivate } from "../season.ts";
import { noAwardsOf, refuse, type Season } from "../state.ts";
import { blobOf, rule, seasonRule, type Turn } from "../turn.ts";
import { Name } from "../values.ts";
import { findMisjoin } from "./releases.ts";

/** A signed board is not the one that the records before it give. */
export class WrongBoard extends Refused {
  constructor(
    difference: string,
    /** If the reader could compute all of it. */
    readonly right?: SignedBoard,
  ) {
    super(`Its board is not the one that the log gives: ${difference}.`);
  }
}

export const boardPublished = seasonRule(exact({ season: Name, board: Hash }), (turn, event, season) => {
  const { reader, index, time } = turn;
  const last = season.board;
  if (last && equal(last.digest, event.board)) refuse(`Record ${last.record} published this board already.`);
  if (isSettled(season, time)) throw new WrongBoard("the season is settled, so its board stays as it is");
  const board = reader && checkBoard(turn, reader, season);
  return {
    board: { record: index, digest: event.board, noAwards: noAwardsOf(season), board },
    finalSince: board?.final ? time : null,
  };
});

function checkBoard(turn: Turn, reader: Reader, season: Season): SignedBoard {
  const { state, time } = turn;
  const bytes = blobOf(turn, "board");
  const right = project(state, reader, season, time);
  const through = throughRound(season, time);
  const isClaimed = keysLacking(state, reader, season, { through, rows: season.seats }).size > 0;
  const wrong = (difference: string) => new WrongBoard(difference, isClaimed ? undefined : right);
  const signedBoard = () => {
    try {
      return decode(SignedBoard, bytes);
    } catch (error) {
      throw error instanceof Corrupt ? wrong(error.message) : error;
    }
  };
  const compared = (board: SignedBoard) => {
    if (equal(formatBoard(board), bytes)) return board;
    throw wrong(findDifference(signedBoard(), board) ?? "its rows are out of order");
  };
  if (isPrivate(season.rules)) checkJoins(turn, season, right.through_round);
  if (!isClaimed) return compared(right);
  // What lies beyond the reader's keys is taken as it was signed.
  const signed = signedBoard();
  const final = isFinal(season, state.entries(season), time);
  const claimed = { ...right, through_round: through, final, rows: signed.rows };
  // A key holder has read the log without her keys first.
  const claimFault = reader.keys.size ? null : findClaimFault(claimed, right.rows, season.rules);
  const fault = claimFault ?? findDifference(signed, claimed);
  if (fault) throw wrong(fault);
  if (through > right.through_round) return claimed;
  return compared({ ...right, rows: withClaimedEvidence(state, reader, season, right.rows, signed.rows) });
}

/** Each opened round must still start where a corrected round before it ends. */
function checkJoins({ state }: Turn, season: Season, through: number): void {
  for (let round = 2; round <= through; round++) {
    const previous = state.release(season, round - 1);
    const { record, prices, start } = state.release(season, round);
    const misjoin = previous.record > record && findMisjoin(season, round, prices, start, previous);
    if (misjoin) refuse(misjoin);
  }
}

function findDifference(signed: SignedBoard, right: SignedBoard): string | null {
  const rows = new Map(signed.rows.map((row) => [row.entry, row]));
  for (const row of signed.rows === right.rows ? [] : right.rows) {
    const said = rows.get(row.entry);
    const key = said ? differingKey(row, said) : null;
    if (key !== undefined) return `entry ${row.entry} ${key ? `has the wrong ${key}` : "is missing"}`;
  }
  const key = differingKey({ ...right, rows: right.rows.length }, { ...signed, rows: signed.rows.length });
  return key ? `it has the wrong ${key}` : null;
}

/** Whether the evidence is good, and whose it is, only a verifier's own policy can say. */
export const Anchor = exact({
  size: Count,
  method: v.picklist(["cosignature", "timestamp"]),
  evidence: Bytes,
});

export const anchorRecorded = rule("operator", Anchor, ({ index }, { size }) => {
  if (!size || size > index) refuse(`An anchor is over an earlier checkpoint, of size 1 to ${index}.`);
  return undefined;
});
