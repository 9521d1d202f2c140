/** One plain sentence for each record, as the site's own pages of the log give it. */

import type { Statement } from "../../ledger/records.ts";
import type { Act } from "../../protocol/rules/rulings.ts";
import { counted } from "../../protocol/values.ts";

/** All that any event has. Each kind's rule has checked its own. */
export interface Fields {
  origin: string;
  admission: string;
  rehearsal: boolean;
  name: string;
  entrant: string | null;
  compromised_after: number | null;
  season: string;
  entry: string;
  decides: string;
  trials: number;
  continues: { season: string; entry: string } | null;
  round: number;
  revision: number;
  decision: Uint8Array;
  first: number;
  last: number;
  side?: Uint8Array | null;
  seed: number;
  fault: string | null;
  reason: string;
  ruling: Act;
  method: string;
  size: number;
  rules: Uint8Array;
  board: Uint8Array;
}

const SENTENCES: Record<string, (event: Fields) => string> = {
  "league-created": ({ rehearsal, origin, admission }) =>
    `The ${rehearsal ? "rehearsal " : ""}league ${origin} was created, open to ${admission === "open" ? "anyone" : "invited entrants"}.`,
  "key-rotated": ({ entrant, compromised_after: good }) =>
    `${entrant ?? "The operator"} rotated to a new key${good === null ? "" : `, and says that the old one was stolen after record ${good}`}.`,
  "entrant-invited": ({ name }) => `The operator invited ${name}.`,
  "entrant-joined": ({ name }) => `${name} joined the league.`,
  "season-opened": ({ season }) => `Season ${season} opened, and its rules were fixed.`,
  "season-settled": ({ season }) => `Season ${season} is settled, and takes no more corrections or rulings.`,
  "strategy-committed": ({ entry, season, decides, trials, continues }) => {
    const declared = trials ? `, declaring ${counted(trials, "trial")}` : "";
    const earlier = continues ? `; it continues ${continues.entry} of ${continues.season}` : "";
    return `${entry} entered ${season} ${decides === "code" ? "as code" : "with sealed decisions"}${declared}${earlier}.`;
  },
  "strategy-revealed": ({ entry, season }) => `The strategy of ${entry} in ${season} was revealed.`,
  "trials-recorded": ({ trials }) => `An entrant recorded a search of ${counted(trials, "trial")}.`,
  "entry-withdrawn": ({ entry, season }) => `${entry} withdrew from ${season}.`,
  "decision-committed": ({ entry, round, season, revision }) =>
    `${entry} committed its decision for round ${round} of ${season}${revision > 1 ? ` (revision ${revision})` : ""}.`,
  "decision-revealed": ({ entry, round, season }) =>
    `The decision of ${entry} for round ${round} of ${season} was revealed.`,
  "data-committed": ({ season }) => `The operator committed to the held-out prices of ${season}.`,
  "data-revealed": (event) =>
    `The operator released ${prices(event)}${event.side ? ", with side data" : ""}.`,
  "data-corrected": (event) => because(`The operator corrected ${prices(event)}`, event.reason),
  "run-recorded": ({ entry, season, seed, fault, reason }) => {
    const run = `${entry} in ${season} with seed ${seed}`;
    return fault
      ? because(`The run of ${run} failed, through the ${fault}'s fault`, reason)
      : `The operator ran ${run}, and recorded its decisions.`;
  },
  ruling: ({ ruling, season, reason }) => because(`The operator ${deed(ruling, season)}`, reason),
  "anchor-recorded": ({ method, size }) =>
    `The operator recorded a ${method} for the checkpoint of ${counted(size, "record")}.`,
  "board-published": ({ season }) => `The operator published a board for ${season}.`,
};

export function sentenceOf({ kind, body }: Statement): string {
  return SENTENCES[kind]?.(body as Fields) ?? kind;
}

/** Any entrant may rotate a key at will, so only a claim of theft stands beside the operator's acts. */
export function isNotable({ kind, body }: Statement): boolean {
  const { entrant, compromised_after } = body as Fields;
  if (kind === "key-rotated") return entrant === null || compromised_after !== null;
  return kind === "ruling" || kind === "data-corrected";
}

/** Such as `Fri 5 Jan 2024, 14:00 UTC`. */
function inUtc(time: number): string {
  return new Date(1000 * time)
    .toUTCString()
    .replace(/, 0?(.*) (\d\d:\d\d)(?::00|(:\d\d)) GMT/, " $1, $2$3 UTC");
}

function prices({ first, last, season }: Fields): string {
  return `the prices for ${first === last ? `round ${first}` : `rounds ${first} to ${last}`} of ${season}`;
}

/** The reason is quoted, so that nobody takes it for this program's words. */
function because(done: string, reason: string): string {
  return reason ? `${done}: "${reason}"${/[.!?…]$/.test(reason) ? "" : "."}` : `${done}.`;
}

function deed(act: Act, season: string): string {
  switch (act.act) {
    case "disqualify":
      return `disqualified ${act.entry} from ${season}`;
    case "add-asset":
      return `added the asset ${act.asset} to ${season}`;
    case "rename-asset":
      return `renamed the asset ${act.asset} of ${season} to ${act.to}`;
    case "retire-asset":
      return `retired the asset ${act.asset} from ${season}${act.price ? `, at a last price of ${act.price} if its prices have stopped` : ""}`;
    case "amend-rounds":
      return act.rounds.length
        ? `replaced the calendar of ${season} from round ${act.first} on with ${counted(act.rounds.length, "round")}`
        : `cut season ${season} short, so that it ends with round ${act.first - 1}`;
    case "cancel":
      return `cancelled season ${season}`;
    case "publish-key":
      return `published the viewing key of ${season} through round ${act.through}`;
    case "admit":
      return `admitted ${act.entrant} to ${season} as a latecomer`;
    case "reinstate":
      return `reinstated ${act.entry} in ${season}`;
    case "extend-grace":
      return `extended the grace for reveals in ${season} to ${inUtc(act.until)}`;
    case "hand-over":
      return `handed the entry ${act.entry} of ${season} to ${act.to}`;
  }
}
