import type { Fate } from "../entrant/outbox.ts";
import { formatParcelFile } from "../entrant/parcel.ts";
import type { Player } from "../entrant/player.ts";
import { saveFile } from "./parts.tsx";

export function parcelName({ entrant, keys }: Player, { id }: Fate): string {
  return `${entrant?.name ?? keys.name}-${id}.parcel`;
}

export function saveParcel(player: Player, fate: Fate): void {
  saveFile(parcelName(player, fate), formatParcelFile(fate.parcel));
  player.outbox.update(fate.id, { saved: true });
}

/** An entry alone can wait for its first decision, and go with it. */
export function awaitsFirstDecision({ parcel, saved }: Fate): boolean {
  return !saved && parcel.statements.at(-1)?.statement.kind === "strategy-committed";
}
