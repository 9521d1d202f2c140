/** Did each round's records exist before it started, by the word of witnesses whom the verifier trusts? */

import { Policy } from "../ledger/anchors/policy.ts";
import { Refused } from "../ledger/errors.ts";
import type { LogRecord } from "../ledger/records.ts";
import type { State } from "../protocol/state.ts";
import { counted, showDuration, showTime } from "../protocol/values.ts";
import type { Observer, Replayed } from "./replayed.ts";
import { Deadlines } from "./timing/deadlines.ts";
import { type Anchor, Evidence } from "./timing/evidence.ts";
import { judgeRounds, type Shown, weaker } from "./timing/levels.ts";
import type { Contradiction, Finding } from "./verification.ts";

/** Seconds by which an honest operator's clock may run ahead of another. */
const CLOCK_SLACK = 600;

export class Timing implements Observer {
  private readonly policy: Policy | null;
  private readonly deadlines = new Deadlines();
  private readonly anchors: Anchor[] = [];
  /** Of every record, by the operator's word. */
  private readonly times: number[] = [];

  constructor(policy: string | undefined) {
    this.policy = policy === undefined ? null : new Policy(policy);
  }

  observe(record: LogRecord, state: State): void {
    if (!this.policy) return;
    this.times.push(record.time);
    this.deadlines.observe(record, state);
    if (record.statement.kind === "anchor-recorded") this.anchors.push(record.statement.body as Anchor);
  }

  async check(
    replayed: Replayed,
    now: number,
  ): Promise<{ finding: Finding | null; contradictions: Contradiction[] }> {
    const { policy } = this;
    const { log, state } = replayed;
    if (!policy) return { finding: null, contradictions: [] };
    if (!policy.acceptsLog(log.checkpoint)) {
      throw new Refused(
        "your policy lists logs, and none of them signed this one. Add its key in a log line.",
      );
    }
    const evidence = await Evidence.weigh(replayed, policy, this.anchors);
    const { rehearsal } = state.league;
    const known = Math.max(log.time, evidence.latest);
    // An anchor that is left unchecked could show that more rounds have started, so the verifier's clock stands in.
    const mayBeLater = evidence.unchecked || (evidence.tokens && policy.trustsTimestamps);
    const time = mayBeLater ? Math.max(known, now) : known;
    const rounds = state.seasons.flatMap((season) =>
      judgeRounds(season, this.deadlines.of(season), evidence, time, rehearsal),
    );
    const started = rounds.filter(({ start }) => start <= time);
    // Until some round is known to have started, the first ones are judged on the records so far.
    const hasBegun = started.some(({ start }) => start <= known);
    const judged = hasBegun ? started : rounds.filter(({ round, start }) => round === 1 || start <= time);
    const weakest = judged.length ? judged.reduce(weaker) : null;
    const doubted = started.find(({ isInDoubt }) => isInDoubt);
    const ahead = this.furthestAhead(evidence);
    const quorum = policy.describe();
    const sentences = [
      `${weakest ? verdict(weakest, started.length, time, evidence) : "there is no round to judge yet"}.`,
      doubted &&
        `No quorum has cosigned this history since ${nameOf(doubted)} started, so a later revision that the witnesses saw could have been left out.`,
      ahead.seconds > 0 &&
        `The log's clock ran at least ${showDuration(ahead.seconds)} ahead of the witnesses'.`,
      !rehearsal &&
        log.time > now + CLOCK_SLACK &&
        `The last record is dated ${inUtc(log.time)}, which by your clock is still to come.`,
      ...leftOut(state, evidence),
      quorum
        ? `Your policy trusts ${quorum}.`
        : "Your policy asks for no witness, so nothing counts as witnessed.",
    ];
    return {
      finding: { status: weakest?.level ?? "operator", says: sentences.filter(Boolean).join(" ") },
      contradictions: !rehearsal && ahead.seconds > CLOCK_SLACK ? [clockAhead(ahead)] : [],
    };
  }

  private furthestAhead({ checkpoints }: Evidence): Ahead {
    let furthest = { seconds: 0, record: 0, by: 0 };
    for (const { size, by } of checkpoints) {
      const seconds = (this.times[size - 1] ?? 0) - by;
      if (seconds >= furthest.seconds) furthest = { seconds, record: size - 1, by };
    }
    return furthest;
  }
}

/** A record that is dated so many seconds after the instant by which witnesses had seen it. */
interface Ahead {
  seconds: number;
  record: number;
  by: number;
}

function clockAhead({ seconds, record, by }: Ahead): Contradiction {
  const says = `The operator's clock ran ahead: record ${record} is dated ${inUtc(by + seconds)}, but your witnesses had seen it by ${inUtc(by)}. That shuts out decisions and reveals that are in time.`;
  return { code: "clock", season: null, entries: [], records: [record], says };
}

function verdict(weakest: Shown, started: number, time: number, evidence: Evidence): string {
  const { season, level, record, before } = weakest;
  if (season.rules.kind === "held-out") {
    return `season ${season.name} is held-out: its prices existed first and the operator knew them, so no anchor can precede them`;
  }
  const which =
    weakest.start <= time
      ? `the weakest of ${counted(started, "started round")} is ${nameOf(weakest)}`
      : `${nameOf(weakest)} has yet to start, and is judged on the records so far`;
  if (level === "witnessed")
    return `${which}: your witnesses, which follow one history only, saw it before its start`;
  if (level === "timestamped")
    return `${which}: your witnesses saw it before its start, though perhaps not all of it is here`;
  const by = evidence.existedBy(record);
  const seen = by < Infinity ? `your witnesses show it only by ${inUtc(by)}` : "no quorum of yours covers it";
  return `${which}: record ${record} had to exist by ${inUtc(before)}, and ${seen}, so its time is the operator's word`;
}

function* leftOut(state: State, { ignored, unchecked, tokens }: Evidence): Generator<string> {
  const { seasons } = state;
  if (ignored) yield `Ignored ${counted(ignored, "cosignature")} that no witness of yours made for this log.`;
  const left = [
    tokens && counted(tokens, "RFC 3161 timestamp token"),
    unchecked && `${counted(unchecked, "cosignature")} (ML-DSA-44, or among too many false ones)`,
  ].filter(Boolean);
  if (left.length) {
    yield `Left unchecked, and not counted: ${left.join(" and ")}. \`league verify\` checks such anchors, which may support the log's times or contradict them.`;
  }
  if (seasons.some((season) => state.entries(season).some(({ decides }) => decides === "code"))) {
    yield "For code, this dates the code itself; only `league verify --rerun` shows that it made the recorded decisions.";
  }
  if (seasons.some(({ rules }) => rules.disputes)) yield "This does not show that a season is settled.";
}

function nameOf({ round, season }: Shown): string {
  return `round ${round} of ${season.name}`;
}

function inUtc(time: number): string {
  return showTime(time, "UTC");
}
