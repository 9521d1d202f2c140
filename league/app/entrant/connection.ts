/** One league as this device sees it: its log, its clock, and whether it has a server. */

import * as v from "valibot";
import { readBlob } from "../ledger/blobs.ts";
import { toHex, toText } from "../ledger/bytes.ts";
import { decode } from "../ledger/codec.ts";
import { LeagueError, Unavailable } from "../ledger/errors.ts";
import type { Progress } from "../ledger/log.ts";
import { type Source, Web } from "../ledger/sources.ts";
import { SignedBoard } from "../protocol/boards.ts";
import type { Snapshot } from "../protocol/replay.ts";
import { Evidence } from "./evidence.ts";
import { Queue } from "./queue.ts";
import { readLeague } from "./reading.ts";
import { MARK, NoServer, Server } from "./server.ts";
import { folderIn, type Store } from "./store.ts";

const MAX_ABOUT_BYTES = 8 * 2 ** 20;
/** A host gives whole seconds, and its reply takes time. */
const CLOCK_GRAIN = 2;

const Words = v.optional(v.string(), "");
const About = v.object({ title: Words, description: Words, prizes: Words, contact: Words, parcels: Words });
/** The operator's own words. They are outside the log, so nothing vouches for them. */
export type About = v.InferOutput<typeof About>;

export class Connection {
  readonly id: string;
  readonly store: Store;
  readonly evidence: Evidence;
  server: Server | null = null;
  about = v.parse(About, {});
  /** `behind`: the log is shorter than one that the operator signed before. `fork`: it has other records. */
  conflict: "behind" | "fork" | null = null;
  onChange = () => {};
  /** Why the last refresh failed, if it did. */
  fault: LeagueError | null = null;
  /** When the log was last read, by the league's clock. */
  readAt = 0;
  /** Seconds by which the host's clock is ahead of this device's. Null if the host does not say. */
  private ahead: number | null = null;
  private isStatic = false;
  private readonly queue = new Queue();

  private constructor(
    readonly source: Source,
    public snapshot: Snapshot,
    store: Store,
  ) {
    this.id = toHex(snapshot.state.league.id);
    this.store = folderIn(store, this.id);
    this.evidence = new Evidence(this.store);
  }

  static async open(source: Source, store: Store, id?: string, progress?: Progress): Promise<Connection> {
    const connection = new Connection(source, await readLeague(source, { id, progress }), store);
    await Promise.all([connection.afterReading(), connection.readAbout()]);
    return connection;
  }

  /** A failure leaves what was read before, and sets `fault`. */
  refresh(): Promise<void> {
    return this.queue.run(async () => {
      try {
        this.snapshot = await readLeague(this.source, { id: this.id, known: this.snapshot });
        await this.afterReading();
        this.fault = null;
      } catch (error) {
        if (!(error instanceof LeagueError)) throw error;
        this.fault = error;
      }
      this.onChange();
    });
  }

  /** By the clock that decides what is late. A rehearsal's stands still at its last record. */
  now(): number {
    const { state, log } = this.snapshot;
    const { time } = log;
    return state.league.rehearsal ? time : Math.max(time, ownTime() + (this.ahead ?? 0));
  }

  /** A time that has passed by both clocks. Where the host gives none, the log's last record stands for it. */
  earliestNow(): number {
    const { state, log } = this.snapshot;
    const { time } = log;
    return state.league.rehearsal ? time : Math.min(ownTime(), this.ahead === null ? time : this.now());
  }

  /** Seconds by which this device's clock is ahead of the league's. */
  clockGap(): number {
    return this.snapshot.state.league.rehearsal ? 0 : ownTime() - this.now();
  }

  async board(digest: Uint8Array): Promise<SignedBoard> {
    return decode(SignedBoard, await readBlob(this.source, digest));
  }

  private async afterReading(): Promise<void> {
    const { log } = this.snapshot;
    this.evidence.keepCheckpoint(log.checkpoint, log);
    const held = this.evidence.checkpoint;
    this.conflict = !held || log.extends(held) ? null : held.size > log.size ? "behind" : "fork";
    this.onChange();
    if (this.source instanceof Web) {
      const { headers, url } = this.source;
      // A reply that has waited in a cache may bear the date on which it was first sent.
      const dated = Number(headers.get("age")) ? Number.NaN : Date.parse(headers.get("date") ?? "") / 1000;
      if (!this.server) this.setClock(dated);
      if (headers.has(MARK)) this.server ??= new Server(url);
      if (this.server || !this.isStatic) await this.askServer(this.server ?? new Server(url));
    }
    this.readAt = this.now();
  }

  /** A proxy may serve the files itself, so only a question shows that there is no server behind it. */
  private async askServer(server: Server): Promise<void> {
    try {
      this.setClock(await server.time(this.snapshot));
      this.server = server;
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      this.isStatic = error instanceof NoServer;
      if (!(error instanceof Unavailable)) this.server = server;
    }
  }

  private setClock(time: number): void {
    if (Number.isNaN(time)) return;
    const ahead = time - ownTime();
    this.ahead = Math.abs(ahead) > CLOCK_GRAIN ? ahead : 0;
  }

  private async readAbout(): Promise<void> {
    const file = await this.source.read("about.json", MAX_ABOUT_BYTES).catch(() => null);
    const about = v.safeParse(v.pipe(v.string(), v.parseJson(), About), file && toText(file));
    if (about.success) this.about = about.output;
  }
}

export function ownTime(): number {
  return Math.floor(Date.now() / 1000);
}
