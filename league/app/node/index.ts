/** The npm package's calls. None prints anything, or ends the process. */

import * as v from "valibot";
import { Count, Time } from "../ledger/codec.ts";
import { BadInput, oneLine } from "../ledger/errors.ts";
import { judge, type ScoreOptions } from "../scoring/judge.ts";
import { computedRow } from "../verifier/boards.ts";
import type { ComputedRow, Verification, VerifyOptions } from "../verifier/verification.ts";
import { verifyLeague } from "../verifier/verify.ts";
import { addressOf, sourceAt } from "./location.ts";
import { checkNode } from "./runtime.ts";

export { BadInput, LeagueError, Unavailable } from "../ledger/errors.ts";
export type { Status, Verdict } from "../scoring/board.ts";
export { ScoringError } from "../scoring/errors.ts";
export type { Returns, ScoreOptions } from "../scoring/judge.ts";
export type * from "../verifier/verification.ts";

checkNode();

/** A misspelt option would leave a check undone, so an unknown one is refused. */
const OPTIONS: Record<keyof VerifyOptions, [v.GenericSchema, string]> = {
  id: [v.string(), "64 hex digits, as text"],
  policy: [v.string(), "the text of a policy file"],
  files: [
    v.array(v.object({ name: v.string(), text: v.string(), modified: v.optional(v.number()) })),
    "an array of { name, text }",
  ],
  board: [Count, "the index of a record"],
  now: [
    v.pipe(v.number(), v.transform(Math.floor), Time),
    "a number of seconds since 1970, and not of milliseconds",
  ],
  onProgress: [v.function(), "a function"],
};

/**
 * Checks a published league, and recomputes its boards. A league that fails a check gives a result, and not an
 * error. `ok` does not mean that the record can be believed: read `cautions` and `not_checked` too.
 *
 * @example
 * const { ok, failure, boards } = await verify("https://example.org/fx", { id });
 *
 * @param league Its URL, its published folder, or its operator's folder. Any may end in `#id=HEX`.
 * @throws {BadInput} There is no league in that folder, or an option cannot be used.
 * @throws {Unavailable} The league cannot be read or fetched, or is too large to be checked here.
 */
export async function verify(league: string | URL, options: VerifyOptions = {}): Promise<Verification> {
  if (!league || !(typeof league === "string" || league instanceof URL)) {
    throw new BadInput("No league was given. Give its folder, its public folder or its URL.");
  }
  checkOptions(options);
  const { where, id } = addressOf(league, options.id);
  const found = await verifyLeague(sourceAt(where), where, { ...options, id });
  if (
    found.ok &&
    options.board !== undefined &&
    !found.boards.some(({ record }) => record === options.board)
  ) {
    throw new BadInput(
      `Record ${options.board} signs no board that could be recomputed. Give one that does.`,
    );
  }
  return found;
}

/**
 * Ranks a field of tracks, and says which show skill. The rows are those of Python's `league.score`.
 *
 * `sizing` and `activity` need weights, so they are left out. So is `exposure` without a benchmark.
 * It takes no search's configurations and no incumbent, so `pbo` is inconclusive and `incumbent` is left out.
 *
 * @example
 * const [best] = score({ returns: { trend, carry }, periodsPerYear: 252, trials: 40 });
 * console.log(best.entry, best.verdict, best.figures.sharpe);
 *
 * @returns A row for each track, the best first.
 * @throws {ScoringError} An option is not valid. The message names it.
 */
export function score(options: ScoreOptions): ComputedRow[] {
  return judge(options).map(computedRow);
}

function checkOptions(options: VerifyOptions): void {
  const known = Object.keys(OPTIONS).join(", ");
  if (typeof options !== "object" || !options) {
    throw new BadInput(`The options are not an object. Give one with any of: ${known}.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) {
      throw new BadInput(`There is no option "${oneLine(name)}". Use one of: ${known}.`);
    }
    const [schema, wanted] = OPTIONS[name as keyof VerifyOptions];
    if (!v.is(v.optional(schema), value)) throw new BadInput(`The option ${name} must be ${wanted}.`);
  }
}
