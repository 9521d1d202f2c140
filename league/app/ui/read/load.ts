/** Reads what a short page's link names, and no more of the log. `league/site/short.py` makes the links. */

import { readBlob } from "../../ledger/blobs.ts";
import { equal, toHex } from "../../ledger/bytes.ts";
import { keyId } from "../../ledger/checkpoint.ts";
import { decode } from "../../ledger/codec.ts";
import { BadInput, Corrupt, oneLine } from "../../ledger/errors.ts";
import { Excerpt } from "../../ledger/excerpt.ts";
import type { LogRecord } from "../../ledger/records.ts";
import type { Source } from "../../ledger/sources.ts";
import { SignedBoard } from "../../protocol/boards.ts";
import { applyRecord, checkOperator } from "../../protocol/replay.ts";
import { Rules } from "../../protocol/season.ts";
import { State } from "../../protocol/state.ts";
import { ruleOf } from "../../protocol/step.ts";
import { flagOf, parseDecision, unpack, withinLimits } from "../../protocol/weights.ts";
import type { Fields } from "./sentences.ts";

export const RECORDS_PER_PAGE = 200;
const ROUNDS_PER_PAGE = 25;
const DAMAGED = "This link is cut short or damaged. Follow it again from the league’s site.";

export interface Opened {
  log: Excerpt;
  league: State["league"];
  /** By the key in record 0. A later key cannot be found without reading the whole log. */
  isSigned: boolean;
}

export interface Turn {
  round: number;
  committed?: number;
  revisions?: number;
  revealed?: LogRecord;
  weights?: bigint[];
}

export type RecordsPart = { records: LogRecord[]; first: number; wanted?: number };
export type BoardPart = { rules: Rules; record: LogRecord; board: SignedBoard };
export type RoundsPart = { rules: Rules; entry: string; assets: string[]; turns: Turn[] };
export type Part = RecordsPart | BoardPart | RoundsPart;

export async function openExcerpt(source: Source, id: string | null): Promise<Opened> {
  const log = await Excerpt.open(source);
  const state = new State();
  applyRecord(state, await log.record(0));
  const { league } = state;
  if (id !== null && id.toLowerCase() !== toHex(league.id)) {
    throw new Corrupt(`its id is ${toHex(league.id)}, and you asked for the league ${oneLine(id)}`);
  }
  const first = keyId(league.origin, league.key);
  const isSigned = log.checkpoint.signatures.some((line) => equal(line.id, first));
  if (isSigned) checkOperator(state, log.checkpoint);
  return { log, league, isSigned };
}

export async function readPart({ log }: Opened, asked: URLSearchParams): Promise<Part> {
  if (asked.has("from")) return readRecords(log, asked);
  const opening = await readEvent(log, indexOf(asked.get("rules")), "season-opened");
  const rules = decode(Rules, await readBlob(log.source, fieldsOf(opening).rules));
  return asked.has("board") ? readBoard(log, rules, asked) : readRounds(log, rules, asked);
}

export function fieldsOf({ statement }: LogRecord): Fields {
  return statement.body as Fields;
}

function indexOf(text?: string | null): number {
  if (!/^\d{1,15}$/.test(text ?? "")) throw new BadInput(DAMAGED);
  return Number(text);
}

/** A record whose event is well formed, and is of this kind and has these fields, if they are given. */
async function readEvent(log: Excerpt, index: number, kind?: string, about: Partial<Fields> = {}) {
  const record = await log.record(index);
  ruleOf(record.statement.kind).read(record.statement.body);
  const isAbout = Object.entries(about).every(
    ([key, value]) => fieldsOf(record)[key as keyof Fields] === value,
  );
  if ((kind && kind !== record.statement.kind) || !isAbout) {
    throw new BadInput(
      `Record ${index} is not what this link says. Follow the link again from the league’s site.`,
    );
  }
  return record;
}

async function readRecords(log: Excerpt, asked: URLSearchParams): Promise<RecordsPart> {
  const first = indexOf(asked.get("from"));
  const wanted = asked.has("record") ? indexOf(asked.get("record")) : undefined;
  // Each of these is refused if the published log does not reach it yet.
  await Promise.all([log.record(first), log.record(wanted ?? first)]);
  const length = Math.min(RECORDS_PER_PAGE, log.checkpoint.size - first);
  return {
    first,
    wanted,
    records: await Promise.all(Array.from({ length }, (_, at) => readEvent(log, first + at))),
  };
}

async function readBoard(log: Excerpt, rules: Rules, asked: URLSearchParams): Promise<BoardPart> {
  const record = await readEvent(log, indexOf(asked.get("board")), "board-published", { season: rules.name });
  return { rules, record, board: decode(SignedBoard, await readBlob(log.source, fieldsOf(record).board)) };
}

async function readRounds(log: Excerpt, rules: Rules, asked: URLSearchParams): Promise<RoundsPart> {
  const entry = asked.get("entry");
  const listed = (asked.get("rounds") ?? "").split("-");
  if (!entry || listed.length > ROUNDS_PER_PAGE) throw new BadInput(DAMAGED);
  const assets = rules.assets.map((name, place) => asked.get(`asset${place}`) ?? name);
  while (asked.has(`asset${assets.length}`)) assets.push(asked.get(`asset${assets.length}`) ?? "");

  const readTurn = async (text: string): Promise<Turn> => {
    const [number, ...rest] = text.split(".");
    const round = indexOf(number);
    const [committed, reveal, revisions] = rest.map((part) => (part ? indexOf(part) : undefined));
    if (reveal === undefined) return { round, committed, revisions };
    const revealed = await readEvent(log, reveal, "decision-revealed", { season: rules.name, entry, round });
    const decision = parseDecision(fieldsOf(revealed).decision);
    const isValid = decision && !flagOf(decision, rules, assets.length);
    const weights = isValid ? unpack(withinLimits(decision, rules).weights) : undefined;
    return { round, committed, revisions, revealed, weights };
  };
  return { rules, entry, assets, turns: await Promise.all(listed.map(readTurn)) };
}
