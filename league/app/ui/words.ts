/** Statements, weights and figures in plain words, and links to the league's site. */

import type { Connection } from "../entrant/connection.ts";
import type { Statement } from "../ledger/records.ts";
import { Web } from "../ledger/sources.ts";
import type { Rules } from "../protocol/season.ts";
import { sizeOf, toPercent } from "../protocol/weights.ts";
import { verifyLink } from "./places.ts";

/** The fields that entrants' statements share. The rules have checked those of each kind. */
export function bodyOf({ body }: Statement) {
  return body as { name: string; season: string; entry: string; round: number; revision: number };
}

export function describe(statement: Statement): string {
  const { name, season, entry, round, revision } = bodyOf(statement);
  const words: Record<string, string> = {
    "entrant-joined": `Joining as ${name}`,
    "entrant-invited": `Invitation of ${name}`,
    "strategy-committed": `Entry ${entry} in ${season}`,
    "strategy-revealed": `Reveal of the strategy of ${entry}`,
    "decision-committed": `Decision for round ${round}${revision > 1 ? `, revision ${revision}` : ""}`,
    "decision-revealed": `Reveal of round ${round}`,
    "entry-withdrawn": `Withdrawal of ${entry} from round ${round}`,
    "key-rotated": "New key",
    "trials-recorded": "Record of trials",
  };
  return words[statement.kind] ?? statement.kind;
}

export function describeAll(statements: Statement[]): string {
  const reveals = statements
    .filter(({ kind }) => kind === "decision-revealed")
    .map((each) => bodyOf(each).round);
  // Joining, and revisions that a later one replaces, go without saying.
  const isImplied = /^(entrant|decision)-/;
  const told = statements
    .filter(
      ({ kind }, at) =>
        kind !== "decision-revealed" && (at === statements.length - 1 || !isImplied.test(kind)),
    )
    .map(describe);
  if (reveals.length) told.push(`${reveals.length > 1 ? "Reveals" : "Reveal"} of ${showRounds(reveals)}`);
  return told
    .map((words, at) => (at ? words.charAt(0).toLowerCase() + words.slice(1) : words))
    .join(", and ");
}

export function showRounds(rounds: number[]): string {
  const distinct = [...new Set(rounds)];
  return `${distinct.length > 1 ? "rounds" : "round"} ${distinct.join(", ")}`;
}

/** Rounded for reading. The form has the exact figure. */
export function showPercent(units: bigint): string {
  const percent = Number(Number(toPercent(units)).toFixed(6)) || 0;
  const digits = Math.abs(percent) < 0.01 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 };
  return `${percent.toLocaleString("en-GB", digits).replace("-", "−")}%`;
}

export function holdingsOf(weights: bigint[], { assets }: Rules): [string, bigint][] {
  const held = assets.map((asset, place): [string, bigint] => [asset, weights[place] ?? 0n]);
  return held.filter(([, weight]) => weight).sort(([, a], [, b]) => Number(sizeOf(b) - sizeOf(a)));
}

/** The site's rule for file names. */
export function slug(name: string): string {
  const plain = name.toLowerCase().replaceAll("_", "__").replaceAll(".", "_-");
  return /^(index|con|prn|aux|nul|com\d|lpt\d)$/.test(plain) ? `${plain}_` : plain;
}

export function entryPage(season: string, entry: string): string {
  return `seasons/${slug(season)}/entries/${slug(entry)}.html`;
}

/** Null where the league was read from a folder. */
export function pageOf({ source }: Connection, season?: string, entry?: string): string | null {
  const home = season ? `seasons/${slug(season)}/index.html` : "index.html";
  const path = season && entry ? entryPage(season, entry) : home;
  return source instanceof Web ? new URL(path, source.url).href : null;
}

export function verifierOf({ source, id }: Connection, season?: string, entry?: string): string {
  return verifyLink({ league: source instanceof Web ? source.url.href : "", seen: id, season, entry });
}
