/**
 * The one function that applies a statement, whether it is in the log or about to be sent.
 *
 * A verifier gives it a `reader` and the event's blobs, and it then applies every rule. An entrant's quick reading
 * gives neither, and so checks no price, run or board.
 */

import { equal } from "../ledger/bytes.ts";
import { Corrupt } from "../ledger/errors.ts";
import { ZERO } from "../ledger/hashing.ts";
import type { Statement } from "../ledger/records.ts";
import * as boards from "./rules/boards.ts";
import * as data from "./rules/data.ts";
import * as decisions from "./rules/decisions.ts";
import * as entries from "./rules/entries.ts";
import * as keys from "./rules/keys.ts";
import { ruling } from "./rules/rulings.ts";
import { runRecorded } from "./rules/runs.ts";
import * as seasons from "./rules/seasons.ts";
import { refuse } from "./state.ts";
import type { Rule, Turn } from "./turn.ts";

const RULES = new Map<string, Rule>([
  ["league-created", keys.leagueCreated],
  ["key-rotated", keys.keyRotated],
  ["entrant-invited", keys.entrantInvited],
  ["entrant-joined", keys.entrantJoined],
  ["season-opened", seasons.seasonOpened],
  ["season-settled", seasons.seasonSettled],
  ["strategy-committed", entries.strategyCommitted],
  ["strategy-revealed", entries.strategyRevealed],
  ["trials-recorded", entries.trialsRecorded],
  ["entry-withdrawn", entries.entryWithdrawn],
  ["decision-committed", decisions.decisionCommitted],
  ["decision-revealed", decisions.decisionRevealed],
  ["data-committed", data.dataCommitted],
  ["data-revealed", data.dataRevealed],
  ["data-corrected", data.dataCorrected],
  ["run-recorded", runRecorded],
  ["ruling", ruling],
  ["anchor-recorded", boards.anchorRecorded],
  ["board-published", boards.boardPublished],
]);

/** Throws `Refused` if the statement breaks a rule, or `Corrupt` if it is malformed. Its signature is not checked here. */
export function step(statement: Statement, place: Omit<Turn, "key">): void {
  const { state, index } = place;
  const { kind, key } = statement;
  const found = ruleOf(kind);
  const apply = found.read(statement.body);
  const league = state.get("league");
  if (!league !== (kind === "league-created"))
    refuse("Record 0 creates the league, and no other record does.");
  if (!equal(statement.league, league?.id ?? ZERO)) refuse("It was made for another league.");
  if (!statement.after === (found.author === "operator" || setsOperatorKey(statement))) {
    refuse("An operator's statement names the record before it, and no other statement does.");
  }
  checkAuthor(place, found.author, key);
  const concerned = apply({ ...place, key: key ?? new Uint8Array() });
  if (concerned !== undefined) {
    const entrant = state.entrant(concerned);
    state.putEntrant({ ...entrant, latest: { index, before: entrant.latest } });
  }
}

export function ruleOf(kind: string): Rule {
  const found = RULES.get(kind);
  if (!found) throw new Corrupt("its kind of event is unknown to this release. A newer one may know it");
  return found;
}

export function setsOperatorKey({ kind, body }: Statement): boolean {
  return (
    kind === "league-created" || (kind === "key-rotated" && !(body as { entrant?: unknown } | null)?.entrant)
  );
}

function checkAuthor(place: Omit<Turn, "key">, author: Rule["author"], key: Uint8Array | null): void {
  const { state } = place;
  if (!key !== (author === "unsigned")) refuse(`It must ${key ? "not " : ""}be signed.`);
  if (!key) return;
  if (author === "new key") {
    keys.checkNewKey(place, key);
    return;
  }
  const owner = state.owner(key);
  if (owner === undefined || (owner === null) !== (author === "operator")) {
    refuse(`It is signed by a key that is not an ${author}'s in this league.`);
  }
  const era = owner === null ? state.league : state.entrant(owner);
  if (!equal(era.key, key)) refuse(`It is signed by a key that record ${era.since} replaced.`);
}
