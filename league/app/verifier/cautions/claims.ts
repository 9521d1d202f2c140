/** The cautions of a private season whose latest board the keys at hand do not recompute. */

import type { SignedBoard } from "../../protocol/boards.ts";
import { project } from "../../protocol/projection.ts";
import { Reader } from "../../protocol/reader.ts";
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
function hasChanged({ state, reader, time }: Head, season: Season, board: SignedBoard): boolean {
  const keys = new Map(reader.keys);
  const key = keys.get(season.name);
  if (key) keys.set(season.name, key.upTo(board.through_round));
  const now = new Set(project(state, new Reader(keys), season, time).rows.map(outcome));
  return board.rows.some((row) => !now.has(outcome(row)));
}

/** What a later entry leaves alone, though it adds a trial and may take a position. */
function outcome({ entry, verdict, figures }: Row): string {
  const kept = ["total_return", "sharpe", "log_e_value"].map((name) => figures.get(name));
  return [entry, verdict === "disqualified", ...kept].join();
}
