/** The reasons not to take a board at its word, which the log alone shows (docs/trust.md, Cautions). */

import type { LogRecord } from "../ledger/records.ts";
import type { SignedBoard } from "../protocol/boards.ts";
import type { State } from "../protocol/state.ts";
import type { Blobs } from "../protocol/turn.ts";
import { counted } from "../protocol/values.ts";
import { brokenChains } from "./cautions/chains.ts";
import { claimCautions } from "./cautions/claims.ts";
import { Head } from "./cautions/head.ts";
import { historyCautions } from "./cautions/history.ts";
import { ruleCautions } from "./cautions/rules.ts";
import { Rulings } from "./cautions/rulings.ts";
import { SideData } from "./cautions/side-data.ts";
import type { Observer, Replayed } from "./replayed.ts";
import type { Caution } from "./verification.ts";

/** Of one code. The rest are given as one. */
const MAX_LISTED = 50;
/** Comparisons between seasons, whose number can grow with the square of a log's length. */
const MAX_STEPS = 2_000_000;

const REHEARSAL = "This league is a rehearsal: its times were set by hand, and prove nothing.";

export class Cautions implements Observer {
  private readonly rulings = new Rulings();
  private readonly sideData = new SideData();

  constructor(private readonly steps = MAX_STEPS) {}

  observe(record: LogRecord, state: State, blobs: Blobs): void {
    this.rulings.observe(record, state);
    this.sideData.observe(record, state, blobs);
  }

  /** `recomputed` has each season's latest board that rests on no claim. */
  async find(
    log: Replayed,
    recomputed: { record: number; board: SignedBoard }[],
    now: number,
  ): Promise<Caution[]> {
    const head = new Head(log, this.steps);
    const { rehearsal } = log.state.league;
    const scoring = recomputed.filter(({ board }) => board.through_round && board.rows.length);
    const checked = new Map(scoring.map((each) => [each.board.season, each]));
    const found = head.seasons.flatMap((season) => {
      const signed = checked.get(season.name);
      return [
        ...claimCautions(head, season, signed),
        ...historyCautions(head, season, rehearsal ? head.time : now),
        ...this.rulings.cautions(season),
        ...this.sideData.cautions(log.state, season),
        ...(signed ? ruleCautions(head, season, signed.board) : []),
      ];
    });
    if (rehearsal && head.seasons.length) {
      found.unshift({ code: "rehearsal", season: null, entries: [], records: [0], says: REHEARSAL });
    }
    return grouped([...found, ...brokenChains(head)]);
  }
}

function grouped(cautions: Caution[]): Caution[] {
  const byCode = new Map<string, Caution[]>();
  const shown = cautions.filter((caution) => {
    const alike = byCode.get(caution.code) ?? [];
    byCode.set(caution.code, alike);
    return alike.push(caution) <= MAX_LISTED;
  });
  for (const [code, alike] of byCode) {
    const rest = alike.slice(MAX_LISTED);
    if (!rest[0]) continue;
    const season = new Set(rest.map((each) => each.season)).size > 1 ? null : rest[0].season;
    const isOfSome = season !== null && rest.every(({ entries }) => entries.length);
    shown.push({
      code,
      season,
      entries: isOfSome ? [...new Set(rest.flatMap(({ entries }) => entries))] : [],
      records: [...new Set(rest.flatMap(({ records }) => records))].sort((one, other) => one - other),
      says: `This stands for ${counted(rest.length, "more caution")} of one kind, too many to list. The first: ${rest[0].says}`,
    });
  }
  return shown;
}
