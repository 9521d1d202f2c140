/** Reads what a short page's link names, and no more of the log. `league/site/short.py` makes the links. */

import * as v from "valibot";
import { readBlob } from "../../ledger/blobs.ts";
import { equal, toHex } from "../../ledger/bytes.ts";
import { keyId } from "../../ledger/checkpoint.ts";
import { decode } from "../../ledger/codec.ts";
import { BadInput, Corrupt, oneLine } from "../../ledger/errors.ts";
import { Excerpt } from "../../ledger/excerpt.ts";
import type { LogRecord } from "../../ledger/records.ts";
import type { Source } from "../../ledger/sources.ts";
import { SignedBoard } from "../../protocol/boards.ts";
import { MAX_ASSETS } from "../../protocol/limits.ts";
import { applyRecord, checkOperator } from "../../protocol/replay.ts";
import { Rules } from "../../protocol/season.ts";
import { State } from "../../protocol/state.ts";
import { ruleOf } from "../../protocol/step.ts";
import { Name, RoundNumber } from "../../protocol/values.ts";
import { flagOf, parseDecision, unpack, withinLimits } from "../../protocol/weights.ts";
import type { Fields } from "./sentences.ts";

export const RECORDS_PER_PAGE = 200;
const ROUNDS_PER_PAGE = 25;
/** An asset's name has up to 64 characters, and the site may add that it is retired. */
const MAX_HEADING = 160;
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
/** `said` has the names that only the link gives to assets, by place. */
export type RoundsPart = { rules: Rules; entry: string; said: Map<number, string>; turns: Turn[] };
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

export async function readPart({ log, league }: Opened, asked: URLSearchParams): Promise<Part> {
  if (asked.has("from")) return readRecords(log, asked);
  return asked.has("board") ? readBoard(log, league.id, asked) : readRounds(log, asked);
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
  if ((kind && kind !== record.statement.kind) || !isAbout) throw misnamed(index);
  return record;
}

function misnamed(index: number): BadInput {
  return new BadInput(
    `Record ${index} is not what this link says. Follow the link again from the league’s site.`,
  );
}

/** As the season opened. */
async function readRules(log: Excerpt, asked: URLSearchParams): Promise<Rules> {
  const opening = await readEvent(log, indexOf(asked.get("rules")), "season-opened");
  const rules = decode(Rules, await readBlob(log.source, fieldsOf(opening).rules));
  if (rules.name !== fieldsOf(opening).season) {
    throw new Corrupt(`record ${opening.index} names the rules of another season`);
  }
  return rules;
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

async function readBoard(log: Excerpt, league: Uint8Array, asked: URLSearchParams): Promise<BoardPart> {
  const index = indexOf(asked.get("board"));
  const rules = await readRules(log, asked);
  const record = await readEvent(log, index, "board-published", { season: rules.name });
  const board = decode(SignedBoard, await readBlob(log.source, fieldsOf(record).board));
  if (board.season !== rules.name || !equal(board.league, league)) {
    throw new Corrupt(`record ${index} names a board of another season or league`);
  }
  return { rules, record, board };
}

async function readRounds(log: Excerpt, asked: URLSearchParams): Promise<RoundsPart> {
  const entry = asked.get("entry");
  if (!v.is(Name, entry)) throw new BadInput(DAMAGED);
  const listed = listedTurns(asked.get("rounds") ?? "");
  const said = saidNames(asked);
  const rules = await readRules(log, asked);

  const turns = listed.map(async ({ reveal, ...turn }): Promise<Turn> => {
    if (reveal === undefined) return turn;
    const about = { season: rules.name, entry, round: turn.round };
    const revealed = await readEvent(log, reveal, "decision-revealed", about);
    const decision = parseDecision(fieldsOf(revealed).decision);
    // A ruling may have added assets, so the opening rules do not say how many there are.
    if (!decision || flagOf(decision, rules, MAX_ASSETS)) return { ...turn, revealed };
    const weights = unpack(withinLimits(decision, rules).weights);
    if (weights.some((_, place) => place >= rules.assets.length && !said.has(place))) throw misnamed(reveal);
    return { ...turn, revealed, weights };
  });
  return { rules, entry, said, turns: await Promise.all(turns) };
}

/** They are in order, and fit on one page. */
function listedTurns(text: string) {
  const turns = text.split("-", ROUNDS_PER_PAGE + 1).map((each) => {
    const [number, ...rest] = each.split(".", 5);
    if (rest.length > 3) throw new BadInput(DAMAGED);
    const [committed, reveal, revisions] = rest.map((part) => (part ? indexOf(part) : undefined));
    return { round: indexOf(number), committed, reveal, revisions };
  });
  const first = turns[0]?.round ?? 0;
  const isInPlace = ({ round }: Turn, at: number) =>
    v.is(RoundNumber, round) && round > (turns[at - 1]?.round ?? 0) && round < first + ROUNDS_PER_PAGE;
  if (!turns.every(isInPlace)) throw new BadInput(DAMAGED);
  return turns;
}

function saidNames(asked: URLSearchParams): Map<number, string> {
  const said = new Map<number, string>();
  for (const [key, name] of asked) {
    if (!key.startsWith("asset")) continue;
    const place = indexOf(key.slice("asset".length));
    if (place >= MAX_ASSETS || name.length > MAX_HEADING) throw new BadInput(DAMAGED);
    said.set(place, name);
  }
  return said;
}
