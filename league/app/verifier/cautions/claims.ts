/** The cautions of a private season whose latest board the keys at hand do not recompute. */

import { rounded, type SignedBoard } from "../../protocol/boards.ts";
import type { Season } from "../../protocol/state.ts";
import type { Row } from "../../scoring/board.ts";
import type { Caution } from "../verification.ts";
import type { Head } from "./head.ts";
import { caution, listed } from "./words.ts";

/** `checked` is the latest board that was recomputed. While it stands, a later claim is no caution. */
export function claimCautions(
  head: Head,
  season: Season,
  checked?: { record: number; board: SignedBoard },
): Caution[] {
  const latest = season.board?.board;
  if (!latest?.through_round || !latest.rows.length || checked?.record === season.board?.record) return [];
  if (checked && !hasChanged(head, season, checked.board)) return [];
  const keys = [...head.keysLacking(season, latest)].map(([name, last]) => `${name} through round ${last}`);
  const says = `Season ${season.name} is private, and its latest figures are only what its operator claims. To check them, ask the operator for a viewing key to ${listed(keys)}.`;
  const claimed = caution("claimed", season, [season.record], says);
  if (!checked) return [claimed];
  const stale = `The board of season ${season.name} that your key opens, in record ${checked.record}, is out of date: a correction or ruling has changed it since.`;
  return [caution("stale-board", season, [checked.record], stale), claimed];
}

/** Whether a later record has changed what a board says of its own rounds. */
function hasChanged(head: Head, season: Season, board: SignedBoard): boolean {
  const given = head.inputOf(season, board);
  // The key may open later rounds, whose breaches are no part of this board.
  const entries = given.entries.map((entry) => ({ ...entry, flags: new Map(entry.flags) }));
  for (const { flags } of entries) {
    for (const breach of ["decision-invalid", "outside-mandate"] as const) {
      if ((flags.get(breach) ?? 0) > board.through_round) flags.delete(breach);
    }
  }
  const rows = head.reader.score(season, { ...given, entries, final: false });
  const now = new Set(rows.map(rounded).map(outcome));
  return board.rows.some((row) => !now.has(outcome(row)));
}

/** What a later entry leaves alone, though it adds a trial and may take a position. */
function outcome({ entry, verdict, figures }: Row): string {
  const kept = ["total_return", "sharpe", "log_e_value"].map((name) => figures.get(name));
  return [entry, verdict === "disqualified", ...kept].join();
}
