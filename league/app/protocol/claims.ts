/** A private season's board is a claim, for a reader who lacks the keys to recompute it. */

import type { Row } from "../scoring/board.ts";
import { verdictOf } from "../scoring/rows.ts";
import { differingKey, rounded, type SignedBoard } from "./boards.ts";
import { shutSeasons } from "./chains.ts";
import type { Reader } from "./reader.ts";
import { isPrivate, type Rules } from "./season.ts";
import type { Season, State } from "./state.ts";

/** By season, the round through which this reader needs a key, for a board of this many rounds and rows. */
export function keysLacking(
  state: State,
  reader: Reader,
  season: Season,
  { through, rows }: { through: number; rows: number },
): Map<string, number> {
  const lacking = new Map<string, number>();
  if (!isPrivate(season.rules)) return lacking;
  if (through > reader.openedRounds(season)) lacking.set(season.name, through);
  for (const entry of state.entries(season, rows)) {
    for (const { name, released } of shutSeasons(state, reader, entry)) lacking.set(name, released);
  }
  return lacking;
}

/** These rows, with the signed e-value of each entry that continues a shut season, and any rank by it. */
export function withClaimedEvidence(
  state: State,
  reader: Reader,
  season: Season,
  rows: Row[],
  signed: Row[],
): Row[] {
  const isShut = (entry: string) =>
    shutSeasons(state, reader, state.entry({ season: season.name, entry })).length > 0;
  const isRankUnknown = season.rules.rank === "log_e_value" && rows.some((row) => isShut(row.entry));
  const claims = new Map(signed.map((row) => [row.entry, row]));
  const mended = rows.map((row) => {
    const claim = claims.get(row.entry) ?? row;
    const logE = (isShut(row.entry) ? claim : row).figures.get("log_e_value") ?? null;
    const { position } = isRankUnknown ? claim : row;
    return { ...row, position, figures: new Map(row.figures).set("log_e_value", logE) };
  });
  return mended.sort(byPosition);
}

function byPosition(one: Row, other: Row): number {
  const apart = (one.position ?? Infinity) - (other.position ?? Infinity);
  return apart || (one.entry < other.entry ? -1 : 1);
}

/** What anyone can see to be wrong with claimed rows. `blank` is the board of no rounds at all. */
export function findClaimFault(claimed: SignedBoard, blank: Row[], rules: Rules): string | null {
  const { rows } = claimed;
  const unseen = new Map(blank.map((row) => [row.entry, row]));
  for (const [at, row] of rows.entries()) {
    const known = unseen.get(row.entry);
    const next = rows[at + 1];
    if (!known) return "its rows are not the season's entries";
    if (next && byPosition(row, next) > 0) return "its rows are out of order";
    if (differingKey(row, rounded(row))) return "its figures are not rounded";
    const field = findWrongField(claimed, row, known, rules);
    if (field) return `entry ${row.entry} has the wrong ${field}`;
    unseen.delete(row.entry);
  }
  return unseen.size ? "its rows are not the season's entries" : null;
}

function findWrongField(board: SignedBoard, row: Row, blank: Row, { gates }: Rules): string | undefined {
  const { verdict, position, figures } = row;
  const unused = new Set(["season", ...[...gates, ...blank.gates].map((gate) => gate.name)]);
  const soft = new Set(gates.filter((gate) => !gate.hard).map((gate) => gate.name));
  const mayWin = !board.no_awards && blank.gates.every((gate) => gate.status === "pass");
  const isAllowed =
    blank.verdict !== "disqualified" &&
    (verdict === "provisional") !== board.final &&
    (verdict !== "eligible" || mayWin);
  const isRight = {
    provenance: row.provenance === blank.provenance,
    trials: row.trials === blank.trials,
    figures: figures.size === blank.figures.size && [...figures.keys()].every((it) => blank.figures.has(it)),
    verdict: verdict === verdictOf(row.gates, soft, board.final) && (verdict === "disqualified" || isAllowed),
    position: verdict === "disqualified" ? position === null : position && position <= board.rows.length,
    // Codes are shown to people, so they must not be able to hold a sentence.
    gates: row.gates.every((gate) => unused.delete(gate.name) && /^[a-z_-]{1,24}$/.test(gate.reason)),
  };
  return Object.entries(isRight).find(([, value]) => !value)?.[0];
}
