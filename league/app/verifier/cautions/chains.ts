/** Entries that continue one another, and whether the evidence that they carry on can be relied upon. */

import { rounded } from "../../protocol/boards.ts";
import { logEOf } from "../../protocol/chains.ts";
import { unscoredRounds } from "../../protocol/rounds.ts";
import { isPrivate } from "../../protocol/season.ts";
import { type Entry, isBoardStale, type Season } from "../../protocol/state.ts";
import { FIGURE_LIMIT } from "../../scoring/board.ts";
import type { Caution } from "../verification.ts";
import type { Head } from "./head.ts";
import { caution } from "./words.ts";

/** One for each entry whose e-value rests on a stale board or leaves out rounds. */
export function brokenChains(head: Head): Caution[] {
  const { state, seasons } = head;
  const links = new Links(head);
  const broken = new Map<Entry, Caution>();
  const entries = seasons.flatMap((season) => state.entries(season));
  for (const entry of entries.sort((one, other) => one.strategy.record - other.strategy.record)) {
    if (!entry.continues) continue;
    const season = state.season(entry.season);
    // Rules 1 carry on what a board signed, with its flaws. Rules 2 score the whole chain afresh.
    const inherited = season.rules.version === 1 && broken.get(state.entry(entry.continues));
    const found = inherited || links.caution(season, entry);
    if (found) broken.set(entry, { ...found, season: season.name, entries: [entry.name] });
  }
  // A disqualified entry wins nothing by its chain, and must not hold up its rivals.
  return [...broken].flatMap(([entry, found]) => (entry.ruledOut === null ? found : []));
}

/** Finds a flaw anywhere in a chain, since a season with no board could otherwise hide one. */
class Links {
  private readonly signedLogE = cached(
    ({ board }) => new Map(board?.board?.rows.map((row) => [row.entry, row.figures.get("log_e_value")])),
  );

  /** The entries whose signed e-value is above what the log now gives. */
  private readonly overstated = cached((season) => {
    const { head } = this;
    const board = season.board?.board;
    if (!board || head.keysLacking(season, board).size) return new Set<string>();
    const signed = this.signedLogE(season);
    const rows = head.reader.score(season, { ...head.inputOf(season, board), final: false });
    const now = isPrivate(season.rules) ? rows.map(rounded) : rows;
    return new Set(now.filter((row) => (signed.get(row.entry) ?? 0n) > logEOf(row)).map((row) => row.entry));
  });

  constructor(private readonly head: Head) {}

  caution(later: Season, entry: Entry): Caution | null {
    const { state } = this.head;
    if (!later.board?.board?.through_round) return null;
    for (let earlier = entry; earlier.continues; ) {
      earlier = state.entry(earlier.continues);
      const season = state.season(earlier.season);
      const flaw = this.flaw(later, entry, season, earlier);
      if (!flaw) continue;
      const records = [entry.strategy.record, ...(season.board ? [season.board.record] : [])];
      const says = `Entry ${entry.name} of ${later.name} carries on its evidence from season ${season.name}, ${flaw}.`;
      records.sort((one, other) => one - other);
      return caution("broken-chain", later, records, says);
    }
    return null;
  }

  private flaw(later: Season, entry: Entry, season: Season, earlier: Entry): string | null {
    const scored = season.board?.board?.through_round ?? 0;
    if (!this.head.affords(1 + season.rules.rounds.length - scored)) {
      return "and this league is too large for that to be checked here";
    }
    const [unscored] = unscoredRounds(season, earlier, scored);
    if (unscored)
      return `where round ${unscored} had been decided and no board scores it. A loss may be hidden`;
    if (!season.board || !later.board) return null;
    if (isBoardStale(season)) return "whose board was signed before a correction or ruling";
    if (season.board.record > later.board.record && this.overstated(later).has(entry.name)) {
      return "from a board that has since been replaced by a worse one";
    }
    // Rules 2 carry on a reveal or a run that came after the board, but a verifier checks only boards.
    const isRevived =
      this.signedLogE(season).get(earlier.name) === -FIGURE_LIMIT &&
      (this.signedLogE(later).get(entry.name) ?? -FIGURE_LIMIT) !== -FIGURE_LIMIT;
    return isRevived ? "whose board gives it an e-value of 0. Only a new board there can show more" : null;
  }
}

function cached<T>(compute: (season: Season) => T): (season: Season) => T {
  const known = new Map<Season, T>();
  return (season) => {
    const value = known.get(season) ?? compute(season);
    known.set(season, value);
    return value;
  };
}
