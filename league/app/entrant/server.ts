/** The client of `league serve`, which it does not trust. docs/server.md describes the messages. */

import * as v from "valibot";
import { concat, equal, toText, viewOf } from "../ledger/bytes.ts";
import { formatReceipt, parseCheckpoint } from "../ledger/checkpoint.ts";
import { Bytes, decode, encode, Hash, Time } from "../ledger/codec.ts";
import { Corrupt, Refused, Unavailable } from "../ledger/errors.ts";
import { checkConsistency, checkInclusion, leafHash } from "../ledger/merkle.ts";
import { parseRecord } from "../ledger/records.ts";
import { type Reply, request } from "../ledger/request.ts";
import { applyRecord, checkOperator, type Snapshot } from "../protocol/replay.ts";
import { State } from "../protocol/state.ts";
import { setsOperatorKey } from "../protocol/step.ts";
import type { Receipt } from "./evidence.ts";
import type { Parcel } from "./parcel.ts";

/** A header on each of a server's own replies. A reply without it is a proxy's or a static host's. */
export const MARK = "forward-league";
const MAX_ANSWER_BYTES = 32 * 2 ** 20;
const LONGEST_REASON = 600;

const Answer = v.object({
  checkpoint: Bytes,
  consistency: v.array(Hash),
  records: v.array(v.object({ record: Bytes, proof: v.array(Hash) })),
  time: Time,
});

/** The host answered, but not as a server does. */
export class NoServer extends Unavailable {}

export class Server {
  /** No request goes before this instant, by `performance.now()`. The server sets it with `Retry-After`. */
  private notBefore = 0;

  constructor(private readonly url: URL) {}

  /** The time on the clock that decides what is late. It is the server's word. */
  async time({ log }: Snapshot): Promise<number> {
    return (await this.call("v1/state", encode({ since: log.size, at: null, key: null, record: null }))).time;
  }

  /** Sending again is safe: a statement enters the log only once. Gives the receipt for the last one. */
  async submit(parcel: Parcel, { log, state }: Snapshot): Promise<Receipt> {
    if (performance.now() < this.notBefore) throw new Unavailable(`${this.url.host} is busy.`);
    const cover = encode({ since: log.size, at: null, statements: parcel.statements });
    const answer = await this.call("v1/statements", concat(...[cover, ...parcel.blobs].flatMap(framed)));
    const checkpoint = parseCheckpoint(answer.checkpoint);
    if (!checkConsistency(answer.consistency, log.checkpoint, checkpoint)) {
      throw new Corrupt("its checkpoint does not extend the one that it gave a moment ago");
    }
    const later = new State(state);
    const proved = answer.records.map(({ record: raw, proof }) => {
      const record = parseRecord(raw);
      if (!checkInclusion(proof, record.index, leafHash(raw), checkpoint)) {
        throw new Corrupt(`its proof does not lead from record ${record.index} to its checkpoint`);
      }
      if (record.index > later.league.since && setsOperatorKey(record.statement)) applyRecord(later, record);
      const signed = encode({ statement: record.statement, signature: record.signature });
      return { signed, index: record.index, text: formatReceipt(record.index, raw, proof, checkpoint) };
    });
    checkOperator(later, checkpoint);
    const found = parcel.statements.map((sent) => proved.find(({ signed }) => equal(signed, encode(sent))));
    const last = found.at(-1);
    if (!last || found.includes(undefined)) throw new Corrupt("its receipt is not for what was sent");
    return { index: last.index, text: last.text };
  }

  private async call(route: string, body: Uint8Array): Promise<v.InferOutput<typeof Answer>> {
    // Without a content type, a browser sends this to another origin without asking first.
    const options = { method: "POST", body: new Uint8Array(body), redirect: "error" } as const;
    const reply = await request(new URL(route, this.url), MAX_ANSWER_BYTES, options);
    const isMarked = reply.headers.has(MARK);
    const { status } = reply;
    const { host } = this.url;
    if (isMarked && status === 200) return decode(Answer, reply.body);
    if (isMarked && [400, 413, 422].includes(status))
      throw new Refused(reasonIn(reply) ?? `It answered ${status}.`);
    this.notBefore = performance.now() + 1000 * Math.min(Number(reply.headers.get("retry-after")) || 0, 60);
    if (isMarked || [408, 429, 500, 502, 503, 504].includes(status))
      throw new Unavailable(`${host} answered ${status}.`);
    throw new NoServer(`${host} answered ${status}, and not as a league's server does.`);
  }
}

function framed(part: Uint8Array): Uint8Array[] {
  const length = new Uint8Array(4);
  viewOf(length).setUint32(0, part.length);
  return [length, part];
}

function reasonIn({ body }: Reply): string | null {
  const refusal = v.safeParse(
    v.pipe(v.string(), v.parseJson(), v.object({ error: v.string() })),
    toText(body),
  );
  return refusal.success ? refusal.output.error.slice(0, LONGEST_REASON) : null;
}
