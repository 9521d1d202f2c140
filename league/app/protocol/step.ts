/**
 * The one function that applies a statement, whether it is in the log or about to be sent.
 *
 * It holds the rules that an entrant's actions depend on. It reads no prices and recomputes no board, so a log
 * that passes here has not been verified.
 */

import * as v from "valibot";
import { equal } from "../ledger/bytes.ts";
import { ZERO } from "../ledger/hashing.ts";
import type { Statement } from "../ledger/records.ts";
import * as decisions from "./rules/decisions.ts";
import * as entries from "./rules/entries.ts";
import * as keys from "./rules/keys.ts";
import { ruling } from "./rules/rulings.ts";
import * as seasons from "./rules/seasons.ts";
import { refuse, type State } from "./state.ts";
import { type Rule, rule, type Turn } from "./turn.ts";

const unread = rule("operator", v.unknown(), () => undefined);

const RULES = new Map<string, Rule>([
  ["league-created", keys.leagueCreated],
  ["key-rotated", keys.keyRotated],
  ["entrant-invited", keys.entrantInvited],
  ["entrant-joined", keys.entrantJoined],
  ["season-opened", seasons.seasonOpened],
  ["season-settled", unread],
  ["strategy-committed", entries.strategyCommitted],
  ["strategy-revealed", entries.strategyRevealed],
  ["trials-recorded", entries.trialsRecorded],
  ["entry-withdrawn", entries.entryWithdrawn],
  ["decision-committed", decisions.decisionCommitted],
  ["decision-revealed", decisions.decisionRevealed],
  ["data-committed", seasons.dataCommitted],
  ["data-revealed", seasons.dataRevealed],
  ["data-corrected", seasons.dataCorrected],
  ["run-recorded", unread],
  ["ruling", ruling],
  ["anchor-recorded", unread],
  ["board-published", seasons.boardPublished],
]);

/** Throws `Refused` if the statement breaks a rule, and then changes nothing. Its signature is not checked here. */
export function step(statement: Statement, place: Omit<Turn, "key">): void {
  const { state, index } = place;
  const { kind, key } = statement;
  const found = RULES.get(kind) ?? refuse("This app does not know its kind of event. Get a newer app.");
  const league = state.get("league");
  if (!league !== (kind === "league-created"))
    refuse("Record 0 creates the league, and no other record does.");
  if (!equal(statement.league, league?.id ?? ZERO)) refuse("It was made for another league.");
  checkAuthor(state, found.author, key);
  const concerned = found.apply({ ...place, key: key ?? new Uint8Array() }, statement.body);
  if (concerned !== undefined) {
    const entrant = state.entrant(concerned);
    state.putEntrant({ ...entrant, latest: { index, before: entrant.latest } });
  }
}

function checkAuthor(state: State, author: Rule["author"], key: Uint8Array | null): void {
  if (!key !== (author === "unsigned")) refuse(`It must ${key ? "not " : ""}be signed.`);
  if (!key) return;
  if (author === "new key") {
    keys.checkNewKey(state, key);
    return;
  }
  const owner = state.owner(key);
  if (owner === undefined || (owner === null) !== (author === "operator")) {
    refuse(`It is signed by a key that is not an ${author}'s in this league.`);
  }
  const era = owner === null ? state.league : state.entrant(owner);
  if (!equal(era.key, key)) refuse(`It is signed by a key that record ${era.since} replaced.`);
}
