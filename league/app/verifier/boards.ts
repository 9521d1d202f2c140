/** Notes the signed boards of a log, and says which of them this reader recomputed. */

import { toHex } from "../ledger/bytes.ts";
import { digest } from "../ledger/hashing.ts";
import type { LogRecord } from "../ledger/records.ts";
import { formatBoard, type SignedBoard } from "../protocol/boards.ts";
import { isSettled } from "../protocol/calendar.ts";
import { keysLacking } from "../protocol/claims.ts";
import type { Reader } from "../protocol/reader.ts";
import type { State } from "../protocol/state.ts";
import { counted } from "../protocol/values.ts";
import { FIGURE_SCALE, type Row } from "../scoring/board.ts";
import { departures } from "./departures.ts";
import type { Observer } from "./replayed.ts";
import type { ComputedBoard, ComputedRow, Finding } from "./verification.ts";

interface Signed {
  season: string;
  record: number;
  through: number;
  rows: number;
}

export class Boards implements Observer {
  private readonly signed: Signed[] = [];
  /** By season, the latest board that rested on no claim when it was signed. */
  private readonly latest = new Map<string, Signed & { board: SignedBoard }>();

  private asked?: Signed & { board: SignedBoard };

  /** `wanted` is the record of a board to keep, although it may not be the latest. */
  constructor(
    private readonly reader: Reader,
    private readonly wanted?: number,
  ) {}

  observe({ index, statement }: LogRecord, state: State): void {
    if (statement.kind !== "board-published") return;
    const board = state.season((statement.body as { season: string }).season).board?.board;
    if (!board) return;
    const signed = {
      season: board.season,
      record: index,
      through: board.through_round,
      rows: board.rows.length,
    };
    this.signed.push(signed);
    if (this.isClaimed(state, signed)) return;
    this.latest.set(board.season, { ...signed, board });
    if (index === this.wanted) this.asked = { ...signed, board };
  }

  /** For each season that has one, the latest board that rests on no claim. */
  recomputed(state: State): { record: number; board: SignedBoard }[] {
    return state.league.seasons
      .flatMap((name) => this.latest.get(name) ?? [])
      .filter((signed) => !this.isClaimed(state, signed));
  }

  /** The same, but with the board that was asked for in place of its season's. */
  shown(state: State): { record: number; board: SignedBoard }[] {
    const { asked } = this;
    return this.recomputed(state).map((each) => (asked?.season === each.board.season ? asked : each));
  }

  finding(state: State): Finding {
    const claimed = this.signed.filter((signed) => this.isClaimed(state, signed));
    const done = `${counted(this.signed.length - claimed.length, "signed board")} recomputed, byte for byte`;
    if (!claimed.length) return { status: "pass", says: done };
    const seasons = [...new Set(claimed.map(({ season }) => season))];
    const isPartlyOpen = (name: string) =>
      this.signed.some((each) => each.season === name && each.through && !claimed.includes(each));
    const claim = `${counted(claimed.length, "board")} of ${seasons.join(", ")}`;
    return {
      status: seasons.every(isPartlyOpen) ? "partial" : "claimed",
      says: `${done}; no known viewing key opens all that lies behind ${claim}, so those figures are only the operator's claim`,
    };
  }

  private isClaimed(state: State, signed: Signed): boolean {
    return keysLacking(state, this.reader, state.season(signed.season), signed).size > 0;
  }
}

/** `time` is that of the log's last record. A board that no valid record signed has none. */
export function computedBoard(
  state: State,
  record: number,
  board: SignedBoard,
  time?: number,
): ComputedBoard {
  const { season, through_round, final, no_awards } = board;
  const own = state.season(season);
  const { rules } = own;
  const latest = own.board?.record ?? record;
  return {
    season,
    record,
    matches: time !== undefined,
    later: latest > record ? latest : null,
    settled: time !== undefined && latest === record && isSettled(own, time),
    digest: toHex(digest("blob", formatBoard(board))),
    through_round,
    rounds: rules.rounds.length,
    final,
    no_awards,
    periods_per_year: Number(rules.periods_per_year),
    preset: rules.preset,
    changes: departures(rules),
    rank: rules.rank,
    rows: board.rows.map(computedRow),
  };
}

export function computedRow(row: Row): ComputedRow {
  const plain = (figure: bigint | null) => (figure === null ? null : Number(figure) / FIGURE_SCALE);
  return {
    ...row,
    trials: Number(row.trials),
    figures: Object.fromEntries([...row.figures].map(([name, figure]) => [name, plain(figure)])),
    gates: row.gates.map((gate) => ({ ...gate, value: plain(gate.value), threshold: plain(gate.threshold) })),
  };
}
