/** One key at work in one league: it runs actions, sends what waits, and makes the reveals that are due. */

import { toHex, toText } from "../ledger/bytes.ts";
import { Corrupt, LeagueError, Refused } from "../ledger/errors.ts";
import { digest } from "../ledger/hashing.ts";
import { checkSignature, type Signed } from "../ledger/records.ts";
import { type Entrant, recordsOf, refuse, type State } from "../protocol/state.ts";
import type { Action } from "./actions.ts";
import type { Connection } from "./connection.ts";
import { entrantOf } from "./identity.ts";
import type { Keys } from "./keys.ts";
import { type Fate, Outbox, type Review } from "./outbox.ts";
import { holds, subjectOf } from "./parcel.ts";
import { Queue } from "./queue.ts";
import { type Owed, owedReveals, parcelsOf } from "./reveals.ts";
import type { Server } from "./server.ts";
import { folderIn, type Store } from "./store.ts";

/** Milliseconds between attempts. They are short, since a deadline may be near. Each later `sync` tries again. */
const PAUSES = [200, 600, 1_500];
const MAX_REFUSAL_BYTES = 8_192;

export class Player {
  /** This key's own part of the store. It stays the same when the key is replaced. */
  readonly store: Store;
  readonly outbox: Outbox;
  /** By parcel, why the last attempt to send it got no receipt. */
  readonly failures = new Map<string, LeagueError>();
  /** The reveals that the league says are due, and that may be early all the same. */
  heldBack: Owed[] = [];
  private reviewed: Review | null = null;
  private isClosed = false;
  private readonly genuine = new WeakSet<Uint8Array>();
  private readonly queue = new Queue();

  constructor(
    readonly league: Connection,
    readonly keys: Keys,
  ) {
    this.store = folderIn(league.store, toHex(digest("device-store", keys.seals[0])).slice(0, 16));
    this.outbox = new Outbox(this.store, league.evidence, () => this.reconsider());
  }

  /** It is always of the log as last read. */
  private get review(): Review {
    const { snapshot } = this.league;
    if (this.reviewed?.preview.snapshot !== snapshot)
      this.reviewed = this.outbox.review(snapshot, this.league.now());
    return this.reviewed;
  }

  /** For when the time or the outbox has changed. */
  reconsider(): void {
    this.reviewed = null;
    this.league.onChange();
  }

  /** With what waits counted as taken. */
  get state(): State {
    return this.review.preview.state;
  }

  get fates(): Fate[] {
    return this.review.fates;
  }

  get entrant(): Entrant | null {
    return entrantOf(this.state, this.keys);
  }

  /** The records in the log that are in her name, newest first. */
  get records(): number[] {
    return recordsOf(entrantOf(this.league.snapshot.state, this.keys));
  }

  /** An operator could put a record in her name that she never signed. `league verify` would then fail. */
  get forgery(): string | null {
    const { log } = this.league.snapshot;
    try {
      for (const index of this.records.filter((each) => !this.genuine.has(log.raw(each)))) {
        checkSignature(log.record(index));
        this.genuine.add(log.raw(index));
      }
    } catch (error) {
      if (error instanceof Corrupt) return error.message;
      throw error;
    }
    return null;
  }

  /** Gives the id of the parcel that it made, or null if there was nothing to do. */
  act(action: Action): Promise<string | null> {
    return this.queue.run(async () => {
      const { fates } = this;
      await this.refresh();
      const { preview } = this.review;
      const made = await action({ state: preview.state, keys: this.keys, time: preview.time });
      if (this.isClosed) refuse("You have signed out.");
      const id = made && this.outbox.add(preview.complete(made, !this.league.server));
      // She has seen that these failed, and this is her next attempt.
      for (const fate of fates.filter(({ status }) => status === "refused" || status === "expired")) {
        if (made && fate.id !== id && subjectOf(fate.parcel) === subjectOf(made)) this.outbox.remove(fate.id);
      }
      await this.sendPending(PAUSES);
      return id;
    });
  }

  /** Reads what is new, learns each parcel's fate, and sends what is due. */
  sync(): Promise<void> {
    return this.queue.run(async () => {
      await this.refresh();
      if (this.isClosed) return;
      this.queueReveals();
      await this.readRefusals();
      await this.sendPending([]);
    });
  }

  /** Work that is under way then adds nothing. */
  close(): void {
    this.isClosed = true;
  }

  /** Queues these, unless all of them wait already. A refusal does not end a debt, so it is tried again. */
  reveal(owed: Owed[]): void {
    const waits = (reveal: Signed) =>
      this.fates.some(({ isPending, parcel }) => isPending && holds(parcel, reveal));
    for (const parcel of parcelsOf(owed)) {
      if (!parcel.statements.every(waits)) this.outbox.add(parcel);
    }
    this.heldBack = this.heldBack.filter(({ reveal }) => !waits(reveal));
  }

  private async refresh(): Promise<void> {
    await this.league.refresh();
    this.reconsider();
  }

  private async sendPending(pauses: number[]): Promise<void> {
    const pending = this.fates.filter(({ isPending, isReplaced }) => isPending && !isReplaced);
    const { server } = this.league;
    if (!server || !pending.length) return;
    for (const fate of pending) {
      for (const pause of [0, ...pauses]) {
        await new Promise((resume) => setTimeout(resume, pause));
        if (await this.send(server, fate)) break;
      }
    }
    // The log may hold what the server gave no receipt for.
    if (this.fates.some(({ id, receipt }) => !receipt && pending.some((each) => each.id === id)))
      await this.refresh();
  }

  /** Gives whether the server has answered, with a receipt or a refusal. */
  private async send(server: Server, { id, parcel }: Fate): Promise<boolean> {
    try {
      const receipt = await server.submit(parcel, this.league.snapshot);
      // A receipt is ahead of the log until that is read again, which is no cause for a warning.
      this.league.evidence.keepReceipt(receipt, this.league.snapshot.log);
      await this.league.refresh();
      this.failures.delete(id);
      this.outbox.update(id, { receipt });
      return true;
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      if (error instanceof Refused) this.outbox.update(id, { refusal: error.message });
      else this.failures.set(id, error);
      return error instanceof Refused;
    }
  }

  private async readRefusals(): Promise<void> {
    const unanswered = this.fates.filter(
      ({ saved, status }) => saved && ["waiting", "expired"].includes(status),
    );
    for (const { id } of unanswered) {
      const path = `receipts/${id}.refused.txt`;
      const file = await this.league.source.read(path, MAX_REFUSAL_BYTES, true).catch(() => null);
      const [, refusal] = /^Refused at \S+: (.*)/.exec(file ? toText(file) : "") ?? [];
      if (refusal) this.outbox.update(id, { refusal });
    }
  }

  /** A reveal cannot be taken back. So neither one clock nor a log that has been rewritten brings it about. */
  private queueReveals(): void {
    const { league } = this;
    const { state } = league.snapshot;
    // Nobody is asked to send a file for a decision that the operator is about to open.
    const owed = owedReveals(state, this.keys, league.now()).filter(({ entry, round }) => {
      const { rules, released } = state.season(entry.season);
      return league.server || rules.reveal.seal === "self" || round <= released;
    });
    const isSafe = ({ secretUntil }: Owed) => !league.conflict && secretUntil <= league.earliestNow();
    this.heldBack = owed.filter((each) => !isSafe(each));
    this.reveal(owed.filter(isSafe));
  }
}
