/** A verification in plain words, for the command and for the page. They say no more than `league verify` does. */

import { showCount } from "../protocol/values.ts";
import type { Verdict } from "../scoring/board.ts";
import { TRADING_DAYS } from "./cautions/bar-rate.ts";
import type { ComputedBoard, ComputedRow, Verification } from "./verification.ts";

export interface Headline {
  /** Never "Confirmed", since that takes prices of your own. */
  word: "Unconfirmed" | "NOT VERIFIED" | "CONTRADICTED";
  meaning: string;
}

export function headline({ ok, assurance, checks }: Verification): Headline {
  if (assurance === "contradicted") {
    return { word: "CONTRADICTED", meaning: "Your own evidence shows that this record is not true." };
  }
  if (!ok) return { word: "NOT VERIFIED", meaning: "A check failed." };
  const whose = checks.boards === "claimed" ? "figures" : "later figures";
  const meaning =
    checks.boards === "pass"
      ? "Its signatures and arithmetic are right, but that does not make it true."
      : `Its signatures are right, but a private season's ${whose} are only claimed.`;
  return { word: "Unconfirmed", meaning };
}

/** What to do about it. It follows the headline's word and a colon. */
export function advice({ ok, assurance, checks, rehearsal, cautions }: Verification): string {
  if (assurance === "contradicted") return "do not rely on this record.";
  const failed = Object.keys(checks).filter((check) => checks[check] === "fail");
  if (!ok) return `do not rely on this record. The ${failed.join(" and ")} check failed.`;
  if (rehearsal) return "this league can never be confirmed, because it is a rehearsal.";
  const codes = [...new Set(cautions.map(({ code }) => code))];
  return `do not rely on this record yet.${codes.length ? ` Cautions: ${codes.join(", ")}.` : ""}`;
}

export function verdictWord(verdict: Verdict): string {
  return verdict === "ineligible" ? "skill not shown" : verdict;
}

const VERDICTS: Record<Verdict, string> = {
  eligible:
    "it passed the gates that this season's rules set. That shows skill only if those are strict, and the operator's prices and times are true",
  ineligible: "it failed a test of skill, so its result could be luck",
  inconclusive: "there is too little evidence to tell skill from luck",
  provisional: "skill is judged only when the season ends",
  disqualified: "it broke a rule, or the operator ruled it out",
};

/** What the verdicts and figures of these rows mean. */
export function legend(rows: Pick<ComputedRow, "verdict" | "position">[]): string {
  const verdicts = [...new Set(rows.map(({ verdict }) => verdict))];
  return [
    ...verdicts.map((verdict) => `The verdict "${verdictWord(verdict)}" means that ${VERDICTS[verdict]}.`),
    ...(rows.some(({ position }) => position === null)
      ? [
          "A row with no position is disqualified, or has rounds that were not revealed or run. Its figures are no evidence, so they are left out.",
        ]
      : []),
  ].join(" ");
}

export function boardTitle({ season, final, through_round, rounds, record, matches }: ComputedBoard): string {
  const signed = matches
    ? `signed in record ${record}`
    : `computed here. Record ${record} signs a different one`;
  return `${season}: ${final ? "final" : "provisional"} board through round ${through_round} of ${rounds}, ${signed}.`;
}

export function noAwardsNote(why: string): string {
  return `The season ${why === "cancelled" ? "was cancelled" : "had its length changed"}, so nobody can be eligible.`;
}

/** Past this, bars are so short that figures at a yearly rate would look like a fault. */
const FAST_YEAR = 200_000;

/** What a reader must know before comparing a board with another. */
export function boardNotes({
  later,
  final,
  settled,
  preset,
  changes,
  no_awards,
  periods_per_year,
}: Omit<ComputedBoard, "rows">): string[] {
  const pace = Math.round(Math.sqrt(periods_per_year / TRADING_DAYS));
  const standing = settled
    ? "The season is settled only by the operator's clock, which was not checked."
    : "The season is not settled: the operator can still correct it or rule on it.";
  return [
    later === null
      ? []
      : `This is not the season's latest board. Record ${showCount(later)} signed that, and the cautions may be about that one.`,
    final && later === null ? standing : [],
    changes.length ? `The ${preset} preset was modified: ${changes.join("; ")}.` : [],
    no_awards ? noAwardsNote(no_awards) : [],
    periods_per_year >= FAST_YEAR
      ? `Its bars are very short, so its Sharpe ratios are about ${pace} times what the same returns would give as daily bars.`
      : [],
  ].flat();
}
