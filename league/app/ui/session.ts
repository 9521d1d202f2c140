/** Who is signed in on this device, and the timer that keeps the page up to date. */

import { useEffect, useState } from "preact/hooks";
import type { Action } from "../entrant/actions.ts";
import type { Connection } from "../entrant/connection.ts";
import { whyUnusable } from "../entrant/identity.ts";
import { formatKeyFile, type Keys, parseKeyFile, working } from "../entrant/keys.ts";
import { Player } from "../entrant/player.ts";
import { BadInput, causeOf } from "../ledger/errors.ts";
import { entriesClose, nextOpenRound } from "../protocol/calendar.ts";
import type { Entry, Season } from "../protocol/state.ts";
import { awaitsFirstDecision, saveParcel } from "./parcel-file.ts";

const SYNC_SECONDS = 30;
const RESEND_SECONDS = 4;
const SIGNED_OUT = "signed-out";

/** What each part of an entry's screen is given. */
export interface EntryProps {
  session: Session;
  player: Player;
  season: Season;
  entry: Entry;
}

export class Session {
  player: Player | null = null;
  isReady = false;
  /** Whether the key came from a file with a passphrase. */
  isLocked = false;
  /** A fault in the app itself, during work that nobody asked for. */
  fault: string | null = null;
  /** The parcel of the user's latest action, and how many actions there have been. */
  latest = { id: null as string | null, count: 0 };
  private syncedAt = 0;
  private isSyncing = false;
  private stage = "";

  constructor(
    readonly league: Connection,
    private readonly changed: () => void,
  ) {
    league.onChange = changed;
  }

  async start(): Promise<void> {
    const stored = this.league.store.get("key");
    const keys = stored && (await parseKeyFile(stored).catch(() => null));
    this.use(keys ? new Player(this.league, keys) : null);
    this.isReady = true;
    if (keys) await this.sync();
    else this.syncedAt = performance.now();
  }

  /** The next key is never kept. Nor is a key whose file is locked, since that would undo the lock. */
  async signIn(given: Keys, isLocked: boolean, first?: Action): Promise<void> {
    const player = new Player(this.league, working(given));
    const fault = whyUnusable(player.state, player.keys);
    if (fault) throw new BadInput(fault);
    if (first) await this.act(first, player);
    this.league.store.set("key", isLocked ? null : await formatKeyFile(player.keys));
    this.isLocked = isLocked;
    this.use(player);
    this.sync();
  }

  signOut(): void {
    this.player?.store.clear("");
    // Other tabs learn of it from this change, even if their key was never stored.
    this.league.store.set(SIGNED_OUT, "now");
    for (const name of [SIGNED_OUT, "key"]) this.league.store.set(name, null);
    this.use(null);
  }

  /** Another tab has changed the store. */
  hear(name: string | null): void {
    if (name?.endsWith(`${this.league.id}/${SIGNED_OUT}`)) this.use(null);
    else if (name?.endsWith("/outbox")) this.player?.reconsider();
  }

  private use(player: Player | null): void {
    this.player?.close();
    this.player = player;
    this.changed();
  }

  async act(action: Action, player = this.player): Promise<string | null> {
    this.latest.id = null;
    const id = (await player?.act(action)) ?? null;
    const fate = player?.fates.find((each) => each.id === id);
    if (player && fate && !this.league.server && !awaitsFirstDecision(fate)) saveParcel(player, fate);
    if (id) this.latest = { id, count: this.latest.count + 1 };
    this.changed();
    return id;
  }

  async sync(): Promise<void> {
    this.isSyncing = true;
    try {
      await (this.player?.sync() ?? this.league.refresh());
      this.fault = null;
    } catch (error) {
      this.fault = causeOf(error);
    }
    this.isSyncing = false;
    this.syncedAt = performance.now();
    this.changed();
  }

  /** Called each second. */
  tick(): void {
    const { league, player } = this;
    const now = this.league.now();
    const { seasons } = league.snapshot.state;
    const stage = seasons.map((each) => [nextOpenRound(each, now), now < entriesClose(each.rules)]).join();
    if (stage !== this.stage) {
      this.stage = stage;
      player?.reconsider();
      this.changed();
    }
    const isSending = league.server && player?.fates.some(({ status }) => status === "waiting");
    const isDue = performance.now() - this.syncedAt > 1000 * (isSending ? RESEND_SECONDS : SYNC_SECONDS);
    if (isDue && this.isReady && !this.isSyncing && (isSending || !document.hidden)) this.sync();
  }
}

export function useSession(league: Connection): Session {
  const [, setChanges] = useState(0);
  const [session] = useState(() => new Session(league, () => setChanges((count) => count + 1)));
  useEffect(() => {
    session.start();
    const timer = setInterval(() => session.tick(), 1_000);
    addEventListener("storage", ({ key }) => session.hear(key));
    return () => clearInterval(timer);
  }, [session]);
  return session;
}
