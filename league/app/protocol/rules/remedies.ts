/** The rulings of rules 2 that mend a mistake. None lets anyone decide a round whose deadline has passed. */

import { graceEnds, isTooLate, nextOpenRound } from "../calendar.ts";
import { MAX_TIME } from "../limits.ts";
import { nameOf, refuse, type Season } from "../state.ts";
import type { Turn } from "../turn.ts";

export function admit({ time }: Turn, season: Season, entrant: string): Partial<Season> {
  if (season.rules.kind === "held-out") refuse("A held-out season takes no latecomers.");
  openRound(season, time);
  if (season.admitted.includes(entrant.toLowerCase())) refuse(`${entrant} is admitted already.`);
  return { admitted: [...season.admitted, entrant.toLowerCase()] };
}

export function reinstate({ state, time }: Turn, season: Season, name: string): Partial<Season> {
  const { rules } = season;
  const entry = state.entry({ season: season.name, entry: name });
  if (entry.ruledOut === null) refuse(`No ruling disqualifies ${name}.`);
  if (season.entries >= rules.entries.max) refuse(`Season ${season.name} is full.`);
  const revealUntil = entry.revealUntil === MAX_TIME ? time + rules.reveal.grace : entry.revealUntil;
  state.putEntry({ ...entry, ruledOut: null, revealUntil });
  return { entries: season.entries + 1 };
}

/** Once grace has ended, who missed it is known, and to extend it would be a favour to them. */
export function extendGrace({ time }: Turn, season: Season, until: number): Partial<Season> {
  if (isTooLate(season, time)) refuse(`The grace of season ${season.name} has ended.`);
  if (until <= Math.max(graceEnds(season) ?? 0, season.graceUntil, time))
    refuse("Grace can only be made longer.");
  return { graceUntil: until };
}

export function handOver({ state, time }: Turn, season: Season, name: string, to: string): Partial<Season> {
  if (season.rules.recovery !== "operator") refuse(`Season ${season.name} lets no entry change hands.`);
  const entry = state.entry({ season: season.name, entry: name });
  if (entry.decides === "code" || entry.withdrawn) refuse(`${name} has nothing to decide.`);
  const round = openRound(season, time);
  const former = state.entrant(entry.entrant);
  const owner = state.entrant(to);
  if (owner === former) refuse(`${name} belongs to ${to} already.`);
  const kept = former.entries.filter((each) => each.season !== entry.season || each.entry !== name);
  state.putEntry({ ...entry, entrant: to, handedOver: entry.handedOver ?? round });
  state.putEntrant({ ...former, entries: kept });
  state.putEntrant({ ...owner, entries: [...owner.entries, nameOf(entry)] });
  return {};
}

function openRound(season: Season, time: number): number {
  return nextOpenRound(season, time) ?? refuse(`Season ${season.name} has no open round left.`);
}
