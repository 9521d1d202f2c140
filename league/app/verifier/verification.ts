/** What `verify` is given, and what it gives. The keys that `league verify --json` also has mean the same there. */

import type { Status, Verdict } from "../scoring/board.ts";
import type { Provenance } from "../scoring/inputs.ts";

/** A file of the verifier's own. Its name is used only in messages. */
export interface OwnFile {
  name: string;
  text: string;
  /** When it was saved, in seconds since 1970. For an hour after that, a host's cache may excuse a shorter log. */
  modified?: number;
}

export interface Progress {
  /** A league with a private season that some key opens is read twice. */
  stage: "reading" | "opening";
  done: number;
  total: number;
}

export interface VerifyOptions {
  /** The id that the league must have, as 64 hex digits. Without one, it could be any league. */
  id?: string;
  /** The text of a policy, which says which witnesses you trust. */
  policy?: string;
  /** Checkpoints and receipts that you kept, which the log must agree with, and viewing keys. */
  files?: OwnFile[];
  /** The record of an earlier board, which is then given in place of its season's latest. */
  board?: number;
  /** Your clock, in seconds since 1970. It decides what is overdue. */
  now?: number;
  onProgress?(progress: Progress): void;
}

/** A reason not to take a board at its word. */
export interface Caution {
  /** Such as `stale-board`, `overdue`, `ruling` or `flattering-rules`. */
  code: string;
  season: string | null;
  /** None means every entry of the season. */
  entries: string[];
  records: number[];
  says: string;
}

/** A place where your own evidence disagrees with the log. */
export interface Contradiction extends Caution {}

export interface ComputedRow {
  entry: string;
  position: number | null;
  verdict: Verdict;
  provenance: Provenance;
  trials: number;
  bars: number;
  /** Such as `total_return` and `sharpe`. Null where one is undefined. */
  figures: Record<string, number | null>;
  gates: { name: string; status: Status; value: number | null; threshold: number | null; reason: string }[];
}

/** A board that this verifier computed from the log. It never holds a figure that was only claimed. */
export interface ComputedBoard {
  season: string;
  /** The record that signed a board at this point. */
  record: number;
  /** Whether the operator signed these very bytes. */
  matches: boolean;
  /** The record of the season's latest signed board, if that is another one. */
  later: number | null;
  /** Whether the season can no longer change, by the operator's own clock. Only the Python verifier proves that. */
  settled: boolean;
  /** Of its bytes, in hex. */
  digest: string;
  through_round: number;
  /** How many rounds the season has. */
  rounds: number;
  final: boolean;
  no_awards: "length-changed" | "cancelled" | null;
  /** How many bars the season counts in a year. */
  periods_per_year: number;
  preset: string;
  /** How the season's gates differ from that preset's. */
  changes: string[];
  /** The figure that orders the rows. */
  rank: string;
  rows: ComputedRow[];
}

/** One check's answer. */
export interface Finding {
  status: string;
  says: string;
}

export interface Verification {
  /** Whether no check failed. It does not mean that the record can be believed: see `not_checked`. */
  ok: boolean;
  league_id: string | null;
  origin: string | null;
  /** The number of records. Null if the log could not be read to its end. */
  size: number | null;
  signatures: number | null;
  /** Whether the league's times were set by hand, and so prove nothing. */
  rehearsal: boolean | null;
  /** Each check's status by its name, such as `pass`, `fail` or `unchecked`. */
  checks: Record<string, string>;
  /** Each check's answer in plain words. */
  says: Record<string, string>;
  /** The first failure, with the index of the record to blame, if any. Verification stops there. */
  failure: { index: number | null; reason: string } | null;
  /** Records that a key signed after its owner says that it was stolen. */
  flagged: number[];
  /** Never `confirmed`, since that takes prices of your own. */
  assurance: "unconfirmed" | "contradicted";
  /** They are looked for only once the log, its rules, its boards and its history have passed. */
  cautions: Caution[];
  contradictions: Contradiction[];
  /** Each season's latest signed board that could be recomputed. After a wrong board, the right one alone. Check `ok` first. */
  boards: ComputedBoard[];
  /** What this verifier leaves out, each with the flag of `league verify` that checks it, if it needs one. */
  not_checked: { code: string; flag: string | null; says: string }[];
  /** What no verifier can show. */
  not_proved: string[];
  /** The Python command that checks all of it. */
  command: string;
}
