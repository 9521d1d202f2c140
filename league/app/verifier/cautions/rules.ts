/** The cautions that it takes a second scoring to find, on the operator's own prices. */

import type { SignedBoard } from "../../protocol/boards.ts";
import { countWhile } from "../../protocol/calendar.ts";
import type { Season } from "../../protocol/state.ts";
import { counted } from "../../protocol/values.ts";
import type { Row } from "../../scoring/board.ts";
import type { SeasonInput } from "../../scoring/inputs.ts";
import { DEFAULT_PRESET } from "../../scoring/presets.ts";
import { Memo, scoreSeason } from "../../scoring/scorers.ts";
import type { Caution } from "../verification.ts";
import type { Head } from "./head.ts";
import { caution, listed } from "./words.ts";
import { describe, isEligible, isFlattered, isWorse, type Variant, yardstick } from "./yardstick.ts";

type Score = (variant: SeasonInput) => Row[];

export function* ruleCautions(head: Head, season: Season, board: SignedBoard): Generator<Caution> {
  const { name, rules, record } = season;
  const given = head.inputOf(season, board);
  const preset = DEFAULT_PRESET[rules.scorer];
  const { variants, margin } = yardstick(given, preset);
  // Other gates can flatter only a row that is eligible, and most boards have none.
  if (variants.every((each) => each.given.terms === given.terms) && !board.rows.some(isEligible)) return;
  const differing = variants.filter(({ differences }) => differences.length);
  if (!differing.length && overlapping(head, season)?.every(({ seats }) => !seats)) return;

  // The reader's memo has played the season on its own terms already.
  const memo = new Memo();
  const score: Score = (variant) =>
    variant.terms === given.terms
      ? head.reader.score(season, variant)
      : scoreSeason(rules.scorer, variant, memo);
  const rows = score(given);
  const boards = differing.map((variant) => {
    return { variant, rows: new Map(score(variant.given).map((row) => [row.entry, row])) };
  });
  const flattered = new Map<Variant, { row: Row; fair: Row; entries: string[] }>();
  const eligible: string[] = [];
  for (const row of rows) {
    let worst: { variant: Variant; fair: Row } | undefined;
    for (const { variant, rows } of boards) {
      const fair = rows.get(row.entry) ?? row;
      if (isFlattered(row, fair, margin) && (!worst || isWorse(fair, worst.fair))) worst = { variant, fair };
    }
    if (worst) {
      const group = flattered.get(worst.variant) ?? { row, fair: worst.fair, entries: [] as string[] };
      group.entries.push(row.entry);
      flattered.set(worst.variant, group);
    } else if (isEligible(row)) eligible.push(row.entry);
  }
  for (const [{ differences }, { row, fair, entries }] of flattered) {
    const says = `The rules of season ${name} flatter ${listed(entries)}: ${differences.join("; ")}. By those rules, ${row.entry} is ${describe(row, fair)}. By the plain ${preset} preset, it is ${describe(fair, row)}.`;
    yield caution("flattering-rules", season, [record], says, entries);
  }
  if (eligible.length) yield* otherTrials(head, season, eligible, variants[0]?.given ?? given, score);
}

/** The other seasons whose rounds share some time with this one's. Null if there are too many to look at. */
function overlapping(head: Head, season: Season): Season[] | null {
  const startsBeforeEnd = (one: Season, other: Season) =>
    (one.rules.rounds[0]?.start ?? Infinity) < (other.rules.rounds.at(-1)?.end ?? 0);
  if (!head.affords(head.seasons.length)) return null;
  return head.seasons.filter(
    (other) => other !== season && startsBeforeEnd(season, other) && startsBeforeEnd(other, season),
  );
}

function* otherTrials(head: Head, season: Season, eligible: string[], given: SeasonInput, score: Score) {
  const { state } = head;
  const others = overlapping(head, season);
  const rivals = others?.reduce((count, { seats }) => count + seats, 0) ?? 0;
  if (!others || !head.affords(rivals)) {
    const says = `This league is too large for the tries of its other seasons to be counted here. With them, ${listed(eligible)} of season ${season.name} could be luck.`;
    yield caution("other-trials", season, [season.record], says, eligible);
    return;
  }
  if (!rivals) return;
  const entered = new Map<string, number[]>();
  const inOrder = others.flatMap((other) => state.entries(other));
  for (const { entrant, strategy } of inOrder.sort((a, b) => a.strategy.record - b.strategy.record)) {
    const records = entered.get(entrant) ?? [];
    records.push(strategy.record);
    entered.set(entrant, records);
  }
  const wasEligible = new Set(eligible);
  const entries = given.entries.map((each) => {
    // An entry's own trials hold its entrant's earlier entries already.
    const { entrant, strategy } = state.entry({ season: season.name, entry: each.name });
    const records = entered.get(entrant) ?? [];
    const known = countWhile(records.length, (count) => (records[count - 1] ?? 0) < strategy.record);
    return { ...each, trials: each.trials + BigInt(rivals - known) };
  });
  const rows = score({ ...given, entries });
  const lucky = rows.filter((row) => wasEligible.has(row.entry) && !isEligible(row)).map((row) => row.entry);
  if (!lucky.length) return;
  const says = `${counted(rivals, "more entry", "more entries")} ran at the same time as season ${season.name}, in ${listed(others.map(({ name }) => name))}. With those counted as tries, ${listed(lucky)} could be luck.`;
  const records = others.map(({ record }) => record);
  yield caution("other-trials", season, records, says, lucky);
}
