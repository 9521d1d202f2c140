/** The npm package's calls. None prints anything, or ends the process. */

import * as v from "valibot";
import { BadInput, oneLine } from "../ledger/errors.ts";
import type { Verification, VerifyOptions } from "../verifier/verification.ts";
import { verifyLeague } from "../verifier/verify.ts";
import { addressOf, sourceAt } from "./location.ts";
import { checkNode } from "./runtime.ts";

export { BadInput, LeagueError, Unavailable } from "../ledger/errors.ts";
export type { GateResult, Row, Status, Verdict } from "../scoring/board.ts";
export { FIGURE_SCALE } from "../scoring/board.ts";
export { ScoringError } from "../scoring/errors.ts";
export { type Returns, type ScoreOptions, score } from "../scoring/judge.ts";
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
  now: [v.pipe(v.number(), v.finite()), "a number of seconds since 1970"],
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
  return verifyLeague(sourceAt(where), where, { ...options, id });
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
