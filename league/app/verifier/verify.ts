/** Verifies a published league, with a separate answer for each check. It stops at the first that fails. */

import { toHex } from "../ledger/bytes.ts";
import { BadInput, Corrupt, Missing, Refused } from "../ledger/errors.ts";
import { Log, readCheckpoint } from "../ledger/log.ts";
import type { Source } from "../ledger/sources.ts";
import type { ReadOptions } from "../ledger/tiles.ts";
import { Reader } from "../protocol/reader.ts";
import { Broken, checkOperator, OtherLeague, replay } from "../protocol/replay.ts";
import { WrongBoard } from "../protocol/rules/boards.ts";
import { isQuicknet } from "../protocol/season.ts";
import { State } from "../protocol/state.ts";
import { counted } from "../protocol/values.ts";
import { Boards, computedBoard } from "./boards.ts";
import { Cautions } from "./cautions.ts";
import { checkHistory } from "./history.ts";
import { sortFiles, viewKeys } from "./own-files.ts";
import type { Observer, Replayed } from "./replayed.ts";
import { Thefts } from "./thefts.ts";
import { Timing } from "./timing.ts";
import { NOT_CHECKED, NOT_PROVED, strictCommand } from "./unchecked.ts";
import type { Finding, Verification, VerifyOptions } from "./verification.ts";

type Options = VerifyOptions & Pick<ReadOptions, "precheck">;

const RECORDS_AT_ONCE = 256;
const NOT_REACHED = { status: "unchecked", says: "not reached" };
const UNASKED: Record<string, Finding> = {
  log: NOT_REACHED,
  identity: { status: "unpinned", says: "no id was given, so this could be any league of that name" },
  rules: NOT_REACHED,
  boards: NOT_REACHED,
  history: { status: "unchecked", says: "no checkpoint or receipt of yours was compared with this log" },
  timing: { status: "operator", says: "only the operator's word says when records were made" },
  prices: { status: "unchecked", says: "they are the operator's word" },
  site: { status: "unchecked", says: "its pages may show other figures than the log gives" },
};

/**
 * `place` is how `league verify` would be told where the league is.
 *
 * A league that fails a check gives a result, and not an error. It throws `BadInput` for an option that cannot be
 * used, and `Unavailable` if the league cannot be fetched or is too large to be checked here.
 */
export async function verifyLeague(
  source: Source,
  place: string,
  options: Options = {},
): Promise<Verification> {
  const id = options.id?.trim().toLowerCase();
  if (id !== undefined && !/^[0-9a-f]{64}$/.test(id)) {
    throw new BadInput("A league id is 64 hex digits. Copy it again, whole.");
  }
  const run = new Run(source, { ...options, id });
  await run.checkAll();
  return { ...run.report, command: strictCommand(place, { ...options, id }, run.state) };
}

class Run {
  readonly report: Omit<Verification, "command"> = {
    ok: true,
    league_id: null,
    origin: null,
    size: null,
    signatures: null,
    rehearsal: null,
    checks: {},
    says: {},
    failure: null,
    flagged: [],
    assurance: "unconfirmed",
    cautions: [],
    contradictions: [],
    boards: [],
    not_checked: NOT_CHECKED,
    not_proved: NOT_PROVED,
  };
  /** As far as the latest pass has come. */
  state = new State();
  /** The check that fails if the work at hand is refused. */
  private check = "log";

  constructor(
    private readonly source: Source,
    private readonly options: Options,
  ) {
    for (const [check, finding] of Object.entries(UNASKED)) this.find(check, finding);
  }

  async checkAll(): Promise<void> {
    const { report, options } = this;
    const now = options.now ?? Math.floor(Date.now() / 1000);
    const { kept, held } = sortFiles(options.files ?? []);
    const timing = new Timing(options.policy);
    const cautions = new Cautions();
    try {
      let pass = await this.readLog([timing, cautions]);
      this.check = "history";
      if (kept.length) this.find("history", checkHistory(pass, kept, now));
      this.check = "boards";
      const keys = viewKeys(pass.state, held);
      if (keys.size) pass = await this.readWithKeys(pass.log, new Reader(keys));
      const { state, boards } = pass;
      report.boards = boards
        .shown(state)
        .map(({ record, board }) => computedBoard(state, record, board, pass.log.time));
      report.cautions = await cautions.find(pass, boards.recomputed(state), now);
      this.checkTimelocks();
      this.check = "timing";
      const timed = await timing.check(pass, now);
      if (timed.finding) this.find("timing", timed.finding);
      report.contradictions = timed.contradictions;
      this.check = "assurance";
      if (timed.contradictions[0]) {
        report.assurance = "contradicted";
        throw new Refused(timed.contradictions[0].says);
      }
    } catch (error) {
      if (!(error instanceof Corrupt || error instanceof Refused || error instanceof Missing)) throw error;
      this.fail(error);
    }
  }

  /** Everything that any reader can check. */
  private async readLog(observers: Observer[]): Promise<Replayed & { boards: Boards }> {
    const { report, source, state, options } = this;
    const log = new Log(await readCheckpoint(source));
    const reader = new Reader();
    const boards = new Boards(reader, options.board);
    const thefts = new Thefts();
    let signatures = 0;
    const observe: Observer["observe"] = (record, after, blobs) => {
      if (record.index === 0) this.identify();
      if (record.signature) signatures++;
      for (const observer of [boards, thefts, ...observers]) observer.observe(record, after, blobs);
    };
    for await (const records of log.read(source, { thorough: true, precheck: options.precheck })) {
      await replay(records, { source, state, id: options.id, reader, observe });
      options.onProgress?.({ stage: "reading", done: (records.at(-1)?.index ?? 0) + 1, total: log.size });
    }
    checkOperator(state, log.checkpoint);
    await log.checkTree(source, { thorough: true });
    Object.assign(report, { size: log.size, signatures, flagged: thefts.records });
    const sizes = `${counted(log.size, "record")} and ${counted(signatures, "signature")}`;
    this.find("log", {
      status: "pass",
      says: `${sizes}; the chain, the checkpoint and every tile and blob agree`,
    });
    this.find("rules", { status: "pass", says: "every record was allowed where it stands" });
    this.find("boards", boards.finding(state));
    return { source, log, state, reader, boards };
  }

  /** A ruling may publish a key long after the records that it opens, so they cannot be checked on the way. */
  private async readWithKeys(log: Log, reader: Reader): Promise<Replayed & { boards: Boards }> {
    const { source, options } = this;
    const state = new State();
    const boards = new Boards(reader, options.board);
    this.state = state;
    for (let done = 0; done < log.size; ) {
      const length = Math.min(RECORDS_AT_ONCE, log.size - done);
      const records = Array.from({ length }, (_, at) => log.record(done + at));
      await replay(records, { source, state, reader, observe: (record) => boards.observe(record, state) });
      done += length;
      options.onProgress?.({ stage: "opening", done, total: log.size });
    }
    this.find("boards", boards.finding(state));
    return { source, log, state, reader, boards };
  }

  private identify(): void {
    const { id, origin, rehearsal } = this.state.league;
    Object.assign(this.report, { league_id: toHex(id), origin, rehearsal });
    if (this.options.id)
      this.find("identity", { status: "pinned", says: "its first record has the id that you gave" });
  }

  private checkTimelocks(): void {
    const chains = this.state.seasons.flatMap(({ name, rules: { reveal } }) =>
      reveal.chain ? { name, ...reveal.chain } : [],
    );
    const others = chains.filter((chain) => !isQuicknet(chain)).map(({ name }) => name);
    if (others.length) {
      const says = `the drand chain of ${others.join(", ")} is not quicknet: whoever holds its secret could read decisions early, or keep them shut`;
      this.find("timelock", { status: "unchecked", says });
    } else if (chains.length) {
      this.find("timelock", {
        status: "pass",
        says: "every timelock names the right round of drand's quicknet",
      });
    }
  }

  private find(check: string, { status, says }: Finding): void {
    this.report.checks[check] = status;
    this.report.says[check] = says;
  }

  private fail(error: Corrupt | Refused | Missing): void {
    const { report, state } = this;
    const index = "index" in error ? error.index : null;
    const cause = error instanceof Broken ? error.cause : error;
    const isKeyed = this.check === "boards" && error instanceof Broken;
    const reason = (isKeyed ? "a viewing key shows this: " : "") + cause.message;
    const isNamed = index === null || reason.includes(`record ${index} `);
    this.find(this.failedCheck(error), {
      status: "fail",
      says: isNamed ? reason : `record ${index}: ${reason}`,
    });
    Object.assign(report, { ok: false, failure: { index, reason } });
    if (cause instanceof WrongBoard && cause.right && index !== null) {
      report.boards = [computedBoard(state, index, cause.right)];
    }
  }

  private failedCheck(error: Error): string {
    if (error instanceof OtherLeague) return "identity";
    if (this.check !== "log" || !(error instanceof Broken && error.cause instanceof Refused))
      return this.check;
    return error.cause instanceof WrongBoard ? "boards" : "rules";
  }
}
