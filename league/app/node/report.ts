/** A verification as text for a terminal. Its first and last lines say whether the record can be believed. */

import { showCount } from "../protocol/values.ts";
import { headingsOf, shownRow } from "../verifier/rows.ts";
import type { ComputedBoard, Verification } from "../verifier/verification.ts";
import { advice, boardNotes, boardTitle, headline, legend, verdictWord } from "../verifier/words.ts";

const MAX_ROWS = 10;
const MAX_BOARDS = 3;
const MAX_FLAGGED = 20;

export function reportOf(report: Verification): string {
  const { word, meaning } = headline(report);
  const { origin, league_id, checks, says } = report;
  const paragraphs = [
    [`${word}: ${origin ? `${origin}. ` : ""}${meaning}`, ...(league_id ? [`League id: ${league_id}`] : [])],
    table(Object.entries(checks).map(([check, status]) => [check, status, says[check] ?? ""])),
    flagged(report.flagged),
    ...boards(report.boards),
    section("Your evidence disagrees with the log", report.contradictions),
    section("Cautions", report.cautions),
    section("Not checked here", report.not_checked),
    ["The Python verifier checks those too. Fill in the words in capitals:", `  ${report.command}`],
    [`${word}: ${advice(report)}`],
  ];
  return paragraphs
    .filter((lines) => lines.length)
    .map((lines) => lines.map(escaped).join("\n"))
    .join("\n\n");
}

/** A stranger's text can then neither steer a terminal nor start a line that passes for ours. */
export function escaped(line: string): string {
  return line.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function flagged(records: number[]): string[] {
  if (!records.length) return [];
  const shown = records.slice(0, MAX_FLAGGED).join(", ");
  const word = records.length > 1 ? "records" : "record";
  return [`Signed by a key after it was reported stolen: ${word} ${shown}.`, ...more(records, MAX_FLAGGED)];
}

function boards(all: ComputedBoard[]): string[][] {
  const shown = all.filter(({ through_round, matches }) => through_round || !matches).slice(-MAX_BOARDS);
  const others = all.filter((board) => !shown.includes(board)).map(({ season }) => season);
  const rows = shown.flatMap((board) => board.rows.slice(0, MAX_ROWS));
  return [
    others.length ? [`Also recomputed, and listed by --json: ${others.join(", ")}.`] : [],
    ...shown.flatMap((board) => [
      [boardTitle(board)],
      rowsOf(board),
      [...more(board.rows, MAX_ROWS), ...boardNotes(board)],
    ]),
    rows.length ? [legend(rows)] : [],
  ];
}

function rowsOf({ rows, rank }: ComputedBoard): string[] {
  const headings = headingsOf(rank);
  const cells = rows
    .slice(0, MAX_ROWS)
    .map((row) => [
      row.entry,
      `${row.position ?? "-"}`,
      verdictWord(row.verdict),
      ...shownRow(row, rank).figures.map((figure) => figure.replace(/[−–]/, "-")),
    ]);
  const isNumber = [false, true, false, ...headings.map(() => true)];
  return rows.length ? table([["Entry", "#", "Verdict", ...headings], ...cells], isNumber) : [];
}

function more({ length }: unknown[], shown: number): string[] {
  return length > shown ? [`And ${showCount(length - shown)} more, which --json lists.`] : [];
}

function section(title: string, items: { code: string; says: string }[]): string[] {
  return items.length ? [`${title}:`, ...table(items.map(({ code, says }) => [`  ${code}`, says]))] : [];
}

function table(rows: string[][], isNumber: boolean[] = []): string[] {
  const widthOf = (at: number) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0);
  const widths = rows[0]?.map((_, at) => widthOf(at)) ?? [];
  const pad = (cell: string, at: number) => cell[isNumber[at] ? "padStart" : "padEnd"](widths[at] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}
