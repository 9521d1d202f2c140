import { encode } from "../ledger/codec.ts";
import { digest } from "../ledger/hashing.ts";
import type { Entry, EntryName } from "./state.ts";

export function commit(context: Uint8Array, salt: Uint8Array, content: Uint8Array): Uint8Array {
  return digest("commitment", context, salt, content);
}

export function strategyContext(league: Uint8Array, name: EntryName, nonce: Uint8Array): Uint8Array {
  return encode(["strategy", league, name.season, name.entry, nonce]);
}

export function decisionContext(
  league: Uint8Array,
  entry: Entry,
  round: number,
  { revision, nonce }: { revision: number; nonce: Uint8Array },
): Uint8Array {
  return encode(["decision", league, entry.season, entry.name, round, revision, nonce]);
}

export function dataContext(league: Uint8Array, season: string, nonce: Uint8Array): Uint8Array {
  return encode(["data", league, season, nonce]);
}
