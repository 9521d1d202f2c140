/** Notes the rulings that may have changed a result, and puts each in words. */

import { parse } from "../../ledger/codec.ts";
import type { LogRecord } from "../../ledger/records.ts";
import { type Act, Ruling } from "../../protocol/rules/rulings.ts";
import type { Season, State } from "../../protocol/state.ts";
import { counted, showTime } from "../../protocol/values.ts";
import type { Observer } from "../replayed.ts";
import type { Caution } from "../verification.ts";
import { caution } from "./words.ts";

/** Code points of a reason. */
const MAX_QUOTED = 300;

/** One ruling, or several that add assets in a row, at one time and for one reason. */
interface Run {
  records: number[];
  time: number;
  ruling: Exclude<Act, { act: "publish-key" }>;
  reason: string;
}

export class Rulings implements Observer {
  private readonly runs = new Map<string, Run[]>();

  observe({ index, time, statement }: LogRecord, state: State): void {
    if (statement.kind !== "ruling") return;
    const { season, ruling, reason } = parse(Ruling, statement.body);
    // One before the first entry is a part of the rules that every entrant saw, unless it lets one wait and see.
    if (ruling.act === "publish-key" || !(state.season(season).seats || ruling.act === "admit")) return;
    const runs = this.runs.get(season) ?? [];
    const last = runs.at(-1);
    const isTogether = last?.records.at(-1) === index - 1 && last.time === time && last.reason === reason;
    if (isTogether && last.ruling.act === "add-asset" && ruling.act === "add-asset") last.records.push(index);
    else runs.push({ records: [index], time, ruling, reason });
    this.runs.set(season, runs);
  }

  cautions(season: Season): Caution[] {
    return (this.runs.get(season.name) ?? []).map(({ records, ruling, reason }) => {
      const more = records.length > 1 ? `, and ${records.length - 1} more in the records that follow` : "";
      const letters = [...reason];
      const quoted = letters.length > MAX_QUOTED ? `${letters.slice(0, MAX_QUOTED).join("")}…` : reason;
      const says = `A ruling may have changed the result of season ${season.name}. In record ${records[0]}, the operator ${deed(ruling)}${more}. The operator's reason: "${quoted}"`;
      return caution("ruling", season, records, says);
    });
  }
}

function deed(ruling: Run["ruling"]): string {
  switch (ruling.act) {
    case "disqualify":
      return `disqualified ${ruling.entry}`;
    case "cancel":
      return "cancelled the season";
    case "add-asset":
      return `added the asset "${ruling.asset}"`;
    case "rename-asset":
      return `renamed the asset "${ruling.asset}" to "${ruling.to}"`;
    case "retire-asset":
      return `retired the asset "${ruling.asset}"${ruling.price ? `, at a last price of ${ruling.price} if its prices have stopped` : ""}`;
    case "amend-rounds":
      return ruling.rounds.length
        ? `replaced the calendar from round ${ruling.first} on with ${counted(ruling.rounds.length, "round")}`
        : `cut the season short, so that it ends with round ${ruling.first - 1}`;
    case "admit":
      return `admitted ${ruling.entrant} as a latecomer`;
    case "reinstate":
      return `reinstated ${ruling.entry}`;
    case "extend-grace":
      return `extended the grace for reveals to ${showTime(ruling.until)}`;
    case "hand-over":
      return `handed the entry ${ruling.entry} to ${ruling.to}`;
  }
}
