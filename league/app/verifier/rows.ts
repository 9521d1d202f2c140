/** What the command and the page show of a row, with figures in the site's own forms. */

import type { ComputedRow } from "./verification.ts";

/** `Math.exp` overflows a little past this. No signed figure is made from it. */
const LARGEST_LOG = 700;
const LARGE_FIGURE = 10_000;

export interface ShownRow extends Pick<ComputedRow, "entry" | "position" | "verdict"> {
  /** The return, the Sharpe ratio, and the figure that ranks the rows. */
  figures: string[];
}

/** By rank key, its words, and its column's heading unless it is the return or the Sharpe ratio. */
export const RANKS: Record<string, { words: string; heading?: string }> = {
  dsr_z: { words: "deflated Sharpe ratio (DSR)", heading: "DSR" },
  dsr: { words: "deflated Sharpe ratio (DSR)", heading: "DSR" },
  log_e_value: { words: "e-value", heading: "e-value" },
  m6_rank: { words: "the mean of the ranks by IR and by RPS", heading: "M6 rank" },
  sharpe: { words: "Sharpe ratio" },
  total_return: { words: "return" },
};

/** An unranked row counts the rounds that were not revealed as flat, so its figures are not the entry's. */
export function shownRow({ entry, position, verdict, figures }: ComputedRow, rank: string): ShownRow {
  const key = figures[rank === "dsr_z" ? "dsr" : rank] ?? null;
  const ranking = rank === "log_e_value" && key !== null ? Math.exp(Math.min(key, LARGEST_LOG)) : key;
  const shown = [figures.total_return, figures.sharpe, ...(RANKS[rank]?.heading ? [ranking] : [])];
  return {
    entry,
    position,
    verdict,
    figures: shown.map((each, at) =>
      (at ? showFigure : showReturn)(position === null ? null : (each ?? null)),
    ),
  };
}

export function headingsOf(rank: string): string[] {
  return ["Return", "Sharpe", RANKS[rank]?.heading ?? []].flat();
}

/** As the site shows it, with an exponent if it is too large for a column. */
export function showFigure(value: number | null, digits = 2): string {
  if (value === null) return "–";
  const text = Math.abs(value) < LARGE_FIGURE ? value.toFixed(digits) : value.toExponential(1);
  return text.replace("-", Number(text) ? "−" : "");
}

export function showReturn(share: number | null): string {
  if (share === null) return "–";
  const text = showFigure(100 * share, 1);
  return `${Number(text) > 0 ? "+" : ""}${text}%`;
}
