/** The e-value that an entry carries on from the entry that it continues. */

import { FIGURE_LIMIT, type Row } from "../scoring/board.ts";
import { combineLogE } from "../scoring/evalue.ts";
import { roundOf, throughRound } from "./calendar.ts";
import type { Reader } from "./reader.ts";
import { unscoredRounds } from "./rounds.ts";
import type { Rules } from "./season.ts";
import type { Entry, Season, State } from "./state.ts";

/** The entries whose evidence this one carries, latest first. */
function predecessors(state: State, entry: Entry): Entry[] {
  const chain: Entry[] = [];
  for (let name = entry.continues; name; name = chain.at(-1)?.continues ?? null)
    chain.push(state.entry(name));
  return chain;
}

/** The private seasons behind this entry that this reader cannot wholly open. */
export function shutSeasons(state: State, reader: Reader, entry: Entry): Season[] {
  return predecessors(state, entry)
    .map((each) => state.season(each.season))
    .filter((season) => reader.openedRounds(season) < season.released);
}

export function sharesBars(earlier: Rules, later: Rules): boolean {
  return roundOf(earlier, earlier.rounds.length).end > roundOf(later, 1).start;
}

export function logEOf(row: Row | undefined): bigint {
  return row?.figures.get("log_e_value") ?? 0n;
}

/** Gives each entry's starting value, at one record and time. `scoreAlone` carries nothing into a season. */
export function carrier(
  state: State,
  reader: Reader,
  time: number,
  scoreAlone: (season: Season) => Row[],
): (entry: Entry) => bigint {
  const signedRow = rowFinder((season) => season.board?.board?.rows ?? []);
  const scoredRow = rowFinder(scoreAlone);
  // The operator must not profit by ending a record, by taking one over, or by counting a bar twice.
  const kept = (logE: bigint, row: Row | undefined, earlier: Entry, later: Entry, isFinal = true) => {
    const { rules, cancelled } = state.season(earlier.season);
    const isSpoilt = cancelled || row?.verdict === "disqualified" || earlier.handedOver !== null;
    const isSound = isFinal && !isSpoilt && !sharesBars(rules, state.season(later.season).rules);
    return isSound || logE < 0n ? logE : 0n;
  };
  return (entry) => {
    if (!entry.continues) return 0n;
    if (state.season(entry.season).rules.version === 1) {
      const earlier = state.entry(entry.continues);
      const season = state.season(earlier.season);
      const row = signedRow(season, earlier);
      return kept(logEOf(row), row, earlier, entry, season.board?.board?.final === true);
    }
    if (shutSeasons(state, reader, entry).length) return -FIGURE_LIMIT;
    return predecessors(state, entry).reduceRight((carried, earlier, at, chain) => {
      const season = state.season(earlier.season);
      // A round that was never scored may have lost everything.
      if (unscoredRounds(season, earlier, throughRound(season, time)).length) return -FIGURE_LIMIT;
      const row = scoredRow(season, earlier);
      return kept(combineLogE(logEOf(row), carried), row, earlier, chain[at - 1] ?? entry);
    }, 0n);
  };
}

/** Asks for each season's rows only once. */
function rowFinder(rowsOf: (season: Season) => Row[]): (season: Season, entry: Entry) => Row | undefined {
  const known = new Map<Season, Map<string, Row>>();
  return (season, { name }) => {
    if (!known.has(season)) known.set(season, new Map(rowsOf(season).map((row) => [row.entry, row])));
    return known.get(season)?.get(name);
  };
}
