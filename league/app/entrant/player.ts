/** One key at work in one league: it runs actions, sends what waits, and makes the reveals that are due. */

import { toHex, toText } from "../ledger/bytes.ts";
import { encode } from "../ledger/codec.ts";
import { Corrupt, LeagueError, Refused } from "../ledger/errors.ts";
import { digest } from "../ledger/hashing.ts";
import { checkSignature, type Signed } from "../ledger/records.ts";
import type { Entrant, State } from "../protocol/state.ts";
import { type Action, type Owed, owedReveals } from "./actions.ts";
import type { Connection } from "./connection.ts";
import { entrantOf } from "./identity.ts";
import type { Keys } from "./keys.ts";
import { type Fate, Outbox, type Preview } from "./outbox.ts";
import { holds } from "./parcel.ts";
import type { Server } from "./server.ts";
import { type Store, within } from "./store.ts";

/** Milliseconds between attempts. They are short, since a deadline may be near. Each later `sync` tries again. */
const PAUSES = [200, 600, 1_500];
const MAX_STATEMENTS = 100;
const MAX_REVEAL_BYTES = 128 * 2 ** 10;
const MAX_REFUSAL_BYTES = 8_192;

export class Player {
  /** This key's own part of the store. It stays the same when the key is replaced. */
  readonly store: Store;
  readonly outbox: Outbox;
  preview!: Preview;
  fates: Fate[] = [];
  /** By parcel, why the last attempt to send it got no receipt. */
  readonly failures = new Map<string, LeagueError>();
  /** The reveals that the league's clock says are due, and that another clock says would be early. */
  heldBack: Owed[] = [];
  /** Says which record in this entrant's name is forged, if one is. */
  forgery: string | null = null;
  private readonly checked = new WeakSet<Uint8Array>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly league: Connection,
    readonly keys: Keys,
    private readonly changed: () => void,
  ) {
    this.store = within(league.store, toHex(digest("device-store", keys.seals[0])).slice(0, 16));
    this.outbox = new Outbox(this.store);
    this.review();
  }

  /** With what waits counted as taken. */
  get state(): State {
    return this.preview.state;
  }

  get entrant(): Entrant | null {
    return entrantOf(this.state, this.keys);
  }

  review(): void {
    ({ preview: this.preview, fates: this.fates } = this.outbox.review(
      this.league.snapshot,
      this.league.now(),
    ));
    this.checkOwnRecords();
    this.changed();
  }

  /** Gives the id of the parcel that it made, or null if there was nothing to do. */
  act(action: Action): Promise<string | null> {
    return this.inTurn(async () => {
      await this.refresh();
      const made = await action({ state: this.state, keys: this.keys, time: this.preview.time });
      const id = made && this.outbox.add(this.preview.complete(made));
      this.review();
      await this.sendWaiting(PAUSES);
      return id;
    });
  }

  /** Reads what is new, learns each parcel's fate, and sends what is due. */
  sync(): Promise<void> {
    return this.inTurn(async () => {
      await this.refresh();
      await this.readRefusals();
      this.queueReveals();
      this.review();
      await this.sendWaiting([]);
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  private async refresh(): Promise<void> {
    await this.league.refresh();
    this.review();
  }

  /** An operator could put a record in her name that she never signed. `league verify` would then fail. */
  private checkOwnRecords(): void {
    const { log, state } = this.league.snapshot;
    this.forgery = null;
    for (const index of entrantOf(state, this.keys)?.records ?? []) {
      try {
        if (!this.checked.has(log.raw(index))) checkSignature(log.record(index));
        this.checked.add(log.raw(index));
      } catch (error) {
        if (!(error instanceof Corrupt)) throw error;
        this.forgery = error.message;
      }
    }
  }

  private async sendWaiting(pauses: number[]): Promise<void> {
    const waiting = this.fates.filter(({ status, isCarried }) => status === "waiting" && !isCarried);
    const { server } = this.league;
    if (!server || !waiting.length) return;
    for (const fate of waiting) {
      for (const pause of [0, ...pauses]) {
        await new Promise((resume) => setTimeout(resume, pause));
        if (await this.send(server, fate)) break;
      }
    }
    await this.refresh();
  }

  /** Gives whether the server has answered, with a receipt or a refusal. */
  private async send(server: Server, { id, parcel }: Fate): Promise<boolean> {
    try {
      const { checkpoint, ...receipt } = await server.submit(parcel, this.league.snapshot);
      this.outbox.update(id, { receipt });
      this.league.hold(checkpoint);
      this.failures.delete(id);
      return true;
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      if (error instanceof Refused) this.outbox.update(id, { refusal: error.message });
      else this.failures.set(id, error);
      return error instanceof Refused;
    }
  }

  private async readRefusals(): Promise<void> {
    for (const { id } of this.fates.filter(
      ({ saved, status }) => saved && ["waiting", "void"].includes(status),
    )) {
      const path = `receipts/${id}.refused.txt`;
      const file = await this.league.source.read(path, MAX_REFUSAL_BYTES, true).catch(() => null);
      const [, refusal] = /^Refused at \S+: (.*)/.exec(file ? toText(file) : "") ?? [];
      if (refusal) this.outbox.update(id, { refusal });
    }
  }

  private queueReveals(): void {
    const { snapshot, server } = this.league;
    const context = { state: snapshot.state, keys: this.keys, time: this.league.now() };
    // Nobody is asked to send a file for a decision that the operator is about to open.
    const owed = owedReveals(context, this.league.surely()).filter(({ entry, round }) => {
      const { rules, released } = snapshot.state.season(entry.season);
      return server || rules.reveal.seal === "self" || round <= released;
    });
    this.heldBack = owed.filter(({ secretUntil }) => secretUntil !== null);
    const reveals = owed.filter(({ secretUntil }) => secretUntil === null).map(({ reveal }) => reveal);
    const isNew = (reveal: Signed) => !this.fates.some(({ parcel }) => holds(parcel, reveal));
    const largest = Math.max(1, ...reveals.map((reveal) => encode(reveal).length));
    const count = Math.min(MAX_STATEMENTS, Math.ceil(MAX_REVEAL_BYTES / largest));
    for (let at = 0; at < reveals.length; at += count) {
      const statements = reveals.slice(at, at + count);
      if (statements.some(isNew)) this.outbox.add({ statements, blobs: [] });
    }
  }
}
