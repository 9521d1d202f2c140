/** Is this the history that I saw before? A log is compared with checkpoints and receipts that a verifier kept. */

import { isSignedBy } from "../ledger/anchors/note-key.ts";
import { equal, utf8 } from "../ledger/bytes.ts";
import { type Checkpoint, parseCheckpoint, parseReceipt, type Receipt } from "../ledger/checkpoint.ts";
import { BadInput, Corrupt, LeagueError, Unavailable } from "../ledger/errors.ts";
import { isLeagueKey, keyDigest } from "../ledger/keys.ts";
import type { Log } from "../ledger/log.ts";
import { checkInclusion, leafHash } from "../ledger/merkle.ts";
import { checkSignature, type LogRecord, parseRecord } from "../ledger/records.ts";
import { Web } from "../ledger/sources.ts";
import type { League } from "../protocol/state.ts";
import { setsOperatorKey } from "../protocol/step.ts";
import { counted } from "../protocol/values.ts";
import { isReceipt } from "./own-files.ts";
import type { Replayed } from "./replayed.ts";
import type { Finding, OwnFile } from "./verification.ts";

/** For how long a host's cache may excuse a checkpoint that is older than one already seen. */
const CACHE_SECONDS = 3_600;

interface Kept {
  checkpoint: Checkpoint;
  receipt?: Receipt;
  record?: LogRecord;
}

class Forked extends Corrupt {}

export function checkHistory(replayed: Replayed, files: OwnFile[], now = Date.now() / 1000): Finding {
  const faults: LeagueError[] = [];
  for (const file of files) {
    try {
      compare(replayed, file, now);
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      faults.push(error);
    }
  }
  // No file hides what another proves.
  for (const kind of [Forked, Corrupt, BadInput, LeagueError]) {
    const fault = faults.find((each) => each instanceof kind);
    if (fault) throw fault;
  }
  const kept = counted(files.length, "checkpoint or receipt", "checkpoints and receipts");
  return { status: "pass", says: `it carries on from the ${kept} that you kept` };
}

function compare({ log, state: { league }, source }: Replayed, file: OwnFile, now: number): void {
  const { name, modified = 0 } = file;
  const kept = asEvidence(name, () => read(file.text));
  const { checkpoint, receipt, record } = kept;
  const id = record?.index ? record.statement.league : record?.hash;
  if (checkpoint.origin !== league.origin || (id && !equal(id, league.id))) {
    throw new BadInput(
      `${name} is of another league, so it is no evidence about this one. Give one of its own.`,
    );
  }
  const keys = operatorKeys(league, record);
  const signer = asEvidence(name, () => keys.map(({ key }) => isSignedBy(checkpoint, key)).lastIndexOf(true));
  const size = parting(kept, log);
  if (size === null && checkpoint.size <= log.size) {
    if (signer < 0) throw noEvidence(name, "no key of the operator's signed it");
    return;
  }
  if (signer < 0) {
    throw new Corrupt(
      `this log does not carry on from ${name}, and knows no key that signed it. Either a retired key has forked the log from before a rotation, or that file is not this league's. It proves nothing alone: give \`league verify --since\` a whole copy of the league.`,
    );
  }
  if (size !== null) {
    const index = receipt?.index === size - 1 ? receipt.index : null;
    const what =
      index === null
        ? `its first ${counted(size, "record")} are not those that ${name} was signed for`
        : `it has dropped or replaced record ${index} of ${name}`;
    const blamed = blame(keys, Math.min(signer, league.earlier.length));
    throw new Forked(
      `the log has been forked: ${what}. ${blamed} Keep your file: \`league verify --${receipt ? "receipt" : "since"}\` writes a proof from it that others can check.`,
      index,
    );
  }
  const sizes = `${counted(log.size, "record")}, and ${name} was signed for ${counted(checkpoint.size, "record")}`;
  // A host can always claim that its checkpoint is a cache's, so that excuse is never a pass, and soon runs out.
  const isCached = source instanceof Web && (source.headers.get("age") ?? "0") !== "0";
  if (isCached && Math.abs(now - modified) < CACHE_SECONDS) {
    throw new Unavailable(
      `The host's cache gave a checkpoint of ${sizes}. Try later. If that lasts an hour, the log has been rolled back.`,
    );
  }
  throw new Corrupt(
    `the log has been rolled back, or this copy is stale: it has ${sizes}. Checkpoints alone cannot prove that to others. Keep yours: if the log grows that long with other records, it proves a fork.`,
    log.size,
  );
}

function read(text: string): Kept {
  const bytes = utf8(`${text.trim()}\n`);
  if (!isReceipt(text)) return { checkpoint: parseCheckpoint(bytes) };
  const receipt = parseReceipt(bytes);
  const record = parseRecord(receipt.record);
  checkSignature(record);
  return { checkpoint: receipt.checkpoint, receipt, record };
}

/** A fault in the verifier's own file says nothing against the log. */
function asEvidence<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Corrupt ? noEvidence(name, error.message) : error;
  }
}

function noEvidence(name: string, cause: string): BadInput {
  return new BadInput(
    `${name} is not a sound checkpoint or receipt, so it is no evidence: ${cause}. Give the whole file as you got it, with no spaces added to its lines. A policy is given apart from these files.`,
  );
}

/** Oldest first. A receipt for the next rotation shows a key that the log hides. */
function operatorKeys(league: League, record?: LogRecord): League["earlier"] {
  const { earlier, key, since, nextKey } = league;
  const next =
    record?.statement.kind === "key-rotated" && setsOperatorKey(record.statement) && record.statement.key;
  if (!next || !equal(keyDigest(next), nextKey) || !isLeagueKey(next)) {
    return [...earlier, { key, since, compromisedAfter: null }];
  }
  const { compromised_after } = record.statement.body as { compromised_after: number | null };
  return [
    ...earlier,
    { key, since, compromisedAfter: compromised_after },
    { key: next, since: record.index, compromisedAfter: null },
  ];
}

/** An old key may be in a thief's hands, and then a fork is not the operator's doing. */
function blame(keys: League["earlier"], oldest: number): string {
  const [key, next] = keys.slice(oldest);
  const whose = `the operator's key from record ${key?.since}`;
  if (!next) return `Both are signed by ${whose}.`;
  const fate = key?.compromisedAfter === null ? "retired" : "reported stolen";
  return `One is signed by no later key than ${whose}, which record ${next.since} ${fate}: whoever holds that key could have made it.`;
}

/** The fewest first records that what was kept and the log are known to disagree about, if any. */
function parting({ checkpoint, receipt }: Kept, log: Log): number | null {
  const differs = (size: number, peaks: Uint8Array[]) =>
    size > 0 && size <= log.size && !isRootOver(peaks, log.root(size));
  const claims = [...(receipt ? prefixes(receipt) : []), { size: checkpoint.size, peaks: [checkpoint.root] }];
  return claims.find(({ size, peaks }) => differs(size, peaks))?.size ?? null;
}

/** A proof's left siblings are the whole subtrees before its record, so it also fixes shorter trees. Shortest first. */
function prefixes({ index, record, proof, checkpoint }: Receipt): { size: number; peaks: Uint8Array[] }[] {
  const place = BigInt(index);
  const last = BigInt(checkpoint.text.split("\n")[1] as string) - 1n;
  // Until the path meets the tree's right edge, the index's bits tell left from right.
  const left = proof.filter((_, level) => {
    const at = place >> BigInt(level);
    return at % 2n || at === last >> BigInt(level);
  });
  const found = [{ size: index + 1, peaks: [leafHash(record), ...left] }];
  for (let size = place, dropped = 0; size; size &= size - 1n) {
    found.unshift({ size: Number(size), peaks: left.slice(dropped++) });
  }
  return found;
}

/** The subtrees are given from right to left. They join as the last leaf of a whole tree joins its siblings. */
function isRootOver([last, ...siblings]: Uint8Array[], root: Uint8Array): boolean {
  const size = 1n << BigInt(siblings.length);
  return last !== undefined && checkInclusion(siblings, size - 1n, last, { size, root });
}
