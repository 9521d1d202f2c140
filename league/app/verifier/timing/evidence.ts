/** By when a log's records existed, according to the cosignatures that the verifier's policy trusts. */

import { cosignedMessage, readCosignature } from "../../ledger/anchors/cosignature.ts";
import { COSIGNATURE_V1 } from "../../ledger/anchors/note-key.ts";
import type { Policy } from "../../ledger/anchors/policy.ts";
import { isSignature, platformAccepts } from "../../ledger/keys.ts";
import { countWhile } from "../../protocol/calendar.ts";
import type { Snapshot } from "../../protocol/replay.ts";

/** Only the slow check can show that a signature is false. Past this many, the platform's check alone is tried. */
export const MAX_FALSE_COSIGNATURES = 200;
const CHECKS_AT_ONCE = 256;

export interface Anchor {
  size: number;
  method: "cosignature" | "timestamp";
  evidence: Uint8Array;
}

export class Evidence {
  /** In order of size, each checkpoint that a quorum cosigned, with the soonest instant by which it existed. */
  readonly checkpoints: { size: number; by: number }[] = [];
  /** The last second that a trusted cosignature names. */
  latest = 0;
  /**
   * The last second since which a whole quorum has cosigned this history. An operator who drops records that the
   * witnesses saw keeps the earlier cosignatures, but can get no later one.
   */
  confirmed = 0;
  /** Cosignatures that are a stranger's, malformed or false. */
  ignored = 0;
  /** Cosignatures that name a witness of the policy, and could not be checked. */
  unchecked = 0;
  tokens = 0;
  private falseOnes = 0;
  /** By size, the earliest second in which each witness cosigned. */
  private readonly cosigned = new Map<number, Map<string, number>>();

  private constructor(
    private readonly snapshot: Snapshot,
    private readonly policy: Policy,
  ) {}

  static async weigh(snapshot: Snapshot, policy: Policy, anchors: Anchor[]): Promise<Evidence> {
    const evidence = new Evidence(snapshot, policy);
    for (let at = 0; at < anchors.length; at += CHECKS_AT_ONCE) {
      await Promise.all(anchors.slice(at, at + CHECKS_AT_ONCE).map((anchor) => evidence.take(anchor)));
    }
    evidence.findQuorums();
    return evidence;
  }

  /** Infinity if no quorum covers the record. */
  existedBy(record: number): number {
    const { checkpoints } = this;
    const short = countWhile(checkpoints.length, (count) => (checkpoints[count - 1]?.size ?? 0) <= record);
    return checkpoints[short]?.by ?? Infinity;
  }

  /** Each is checked against a checkpoint made afresh from the log's own tree. */
  private async take({ size, method, evidence }: Anchor): Promise<void> {
    const line = method === "cosignature" && readCosignature(evidence, this.policy);
    if (!line || line.key.algorithm !== COSIGNATURE_V1) {
      if (method === "timestamp") this.tokens++;
      else if (line) this.unchecked++;
      else this.ignored++;
      return;
    }
    const { witness, time, signature } = line;
    const { log, state } = this.snapshot;
    const message = cosignedMessage(time, state.league.origin, { size, root: log.root(size) });
    if (!(await platformAccepts(signature, message, line.key.key))) {
      if (this.falseOnes >= MAX_FALSE_COSIGNATURES) {
        this.unchecked++;
        return;
      }
      if (!isSignature(signature, message, line.key.key)) {
        this.falseOnes++;
        this.ignored++;
        return;
      }
    }
    const times = this.cosigned.get(size) ?? new Map<string, number>();
    this.cosigned.set(size, times.set(witness, Math.min(time, times.get(witness) ?? time)));
    this.latest = Math.max(this.latest, time);
  }

  private findQuorums(): void {
    let by = Infinity;
    for (const [size, times] of [...this.cosigned].sort(([one], [other]) => other - one)) {
      const time = this.policy.quorumTime(times);
      if (time === undefined) continue;
      // A cosignature names the second in which it was made, so it existed by the next.
      by = Math.min(by, time + 1);
      this.checkpoints.push({ size, by });
      // A quorum that is counted with time running backwards is complete at its earliest member.
      const since = this.policy.quorumTime([...times].map(([witness, each]) => [witness, -each]));
      this.confirmed = Math.max(this.confirmed, -(since ?? 0));
    }
    this.checkpoints.reverse();
  }
}
