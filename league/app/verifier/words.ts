/** A verification in plain words, for the command and for the page. They say no more than `league verify` does. */

import type { Verdict } from "../scoring/board.ts";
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
  eligible: "it passed the tests of skill",
  ineligible: "it failed a test of skill, so its result could be luck",
  inconclusive: "there is too little evidence to tell skill from luck",
  provisional: "skill is judged only when the season ends",
  disqualified: "it broke a rule, or the operator ruled it out",
};

/** What the verdicts and figures of these rows mean. */
export function legend(rows: ComputedRow[]): string {
  const verdicts = [...new Set(rows.map(({ verdict }) => verdict))];
  return [
    ...verdicts.map((verdict) => `The verdict "${verdictWord(verdict)}" means that ${VERDICTS[verdict]}.`),
    ...(rows.some(({ position }) => position === null)
      ? ["The figures of a row with no position are no evidence, so they are left out."]
      : []),
    "Sharpe is the return for each unit of risk. An e-value of 20 or more is strong evidence that a gain is no accident, although a rising market can give one, and it counts no trials.",
  ].join(" ");
}

export function boardTitle({ season, final, through_round, rounds, record, matches }: ComputedBoard): string {
  const signed = matches
    ? `signed in record ${record}`
    : `computed here. Record ${record} signs a different one`;
  return `${season}: ${final ? "final" : "provisional"} board through round ${through_round} of ${rounds}, ${signed}.`;
}

const UNREVEALED = ["reveal-owed", "reveal-withheld"];
const MAX_NAMED = 5;

/** What a reader must know before comparing a board with another. */
export function boardNotes({ preset, changes, no_awards, rows }: ComputedBoard): string[] {
  const hidden = rows.filter(({ gates }) => gates.some(({ reason }) => UNREVEALED.includes(reason)));
  const others = hidden.length > MAX_NAMED ? ` and ${hidden.length - MAX_NAMED} more` : "";
  const names = hidden
    .slice(0, MAX_NAMED)
    .map(({ entry }) => entry)
    .join(", ");
  const why = no_awards === "cancelled" ? "was cancelled" : "did not run for the length first announced";
  return [
    `Gates: the ${preset} preset${changes.length ? `, modified: ${changes.join("; ")}` : ""}.`,
    ...(no_awards ? [`The season ${why}, so no entry can be eligible.`] : []),
    ...(names
      ? [
          `The board lacks some decisions of ${names}${others}, so those figures are of chosen rounds and prove nothing.`,
        ]
      : []),
  ];
}

export interface Column {
  heading: string;
  show(row: ComputedRow): string;
}

const short = (value: number) => (Math.abs(value) < 1000 ? value.toFixed(2) : value.toExponential(1));
const percent = (value: number) =>
  Math.abs(value) < 100 ? `${value < 0 ? "" : "+"}${(100 * value).toFixed(1)}%` : value.toExponential(1);
/** `Math.exp` overflows a little past this. */
const LARGEST_LOG = 700;

function column(heading: string, figure: string, show: (value: number) => string): Column {
  return {
    heading,
    show: ({ position, figures: { [figure]: value } }) =>
      value == null || position === null ? "-" : show(value),
  };
}

/** For reading only: a signed figure is never made from these. */
export const COLUMNS = [
  column("Return", "total_return", percent),
  column("Sharpe", "sharpe", short),
  column("e-value", "log_e_value", (log) => short(Math.exp(Math.min(log, LARGEST_LOG)))),
];
