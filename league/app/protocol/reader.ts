/** What a verifier brings to a log: her viewing keys, and the work that earlier boards have done. */

import { BlobCache } from "../ledger/blobs.ts";
import { Unavailable } from "../ledger/errors.ts";
import type { Row } from "../scoring/board.ts";
import type { Bars, SeasonInput } from "../scoring/inputs.ts";
import { Memo, scoreSeason } from "../scoring/scorers.ts";
import { barsOf } from "./prices.ts";
import { isPrivate } from "./season.ts";
import type { Release, Season } from "./state.ts";
import type { ViewKey } from "./view-keys.ts";

/** Of prices, recorded runs and simulated portfolios. A valid league can ask for more than any browser has. */
const MAX_HELD_BYTES = 512 * 2 ** 20;
/** What the scorer keeps of a portfolio for each bar, or for each asset. */
const BYTES_PER_CELL = 24;

export class Reader {
  readonly blobs = new BlobCache();
  private readonly memos = new Map<string, { memo: Memo; bytes: number }>();
  private readonly knownBars = new WeakMap<Release, Bars>();
  private readonly histories = new WeakMap<Release, Release>();
  private held = 0;

  /** Each key must fit the season whose name it is under. */
  constructor(readonly keys: ReadonlyMap<string, ViewKey> = new Map()) {}

  /** How many of the released rounds this reader can see. */
  openedRounds({ name, rules, released }: Season): number {
    return isPrivate(rules) ? Math.min(released, this.keys.get(name)?.through ?? 0) : released;
  }

  /** Counts memory that is about to be used, and kept. */
  hold(bytes: number): void {
    this.held += bytes;
    if (this.held > MAX_HELD_BYTES) {
      throw new Unavailable(
        "This league is too large to score here. Verify it with the Python command line.",
      );
    }
  }

  /** A release's round, for a season that has this many assets by now. */
  bars(release: Release, assets: number): Bars {
    const known = this.knownBars.get(release);
    if (known?.before.length === assets) return known;
    const rows = assets > release.prices.assets.length ? release.end - release.start + 1 : 0;
    const added = assets - (known?.before.length ?? 0);
    this.hold(8 * added * (1 + rows * (1 + Object.keys(release.prices.columns).length)));
    const bars = barsOf(release, assets);
    this.knownBars.set(release, bars);
    return bars;
  }

  /** The bars up to the start of round 1, given its release. */
  history(first: Release, assets: number): Bars {
    const before = this.histories.get(first) ?? { ...first, start: 0, end: first.start, retired: [] };
    this.histories.set(first, before);
    return this.bars(before, assets);
  }

  score({ name, rules }: Season, given: SeasonInput): Row[] {
    const { memo, bytes: before } = this.memos.get(name) ?? { memo: new Memo(), bytes: 0 };
    const books = given.entries.reduce((count, { runs }) => count + runs.length, 1);
    const bars = given.rounds.reduce((count, { times }) => count + times.length - 1, 0);
    const bytes = books * (bars + rules.assets.length) * BYTES_PER_CELL;
    this.hold(bytes - before);
    this.memos.set(name, { memo, bytes });
    return scoreSeason(rules.scorer, given, memo);
  }
}
