/** Tells a verifier's own files apart by what they hold, and reads viewing keys. No message quotes a key. */

import { hexToBytes } from "@noble/hashes/utils.js";
import { parse } from "smol-toml";
import * as v from "valibot";
import { toHex } from "../ledger/bytes.ts";
import { MAX_RECEIPT_BYTES } from "../ledger/checkpoint.ts";
import { BadInput, oneLine } from "../ledger/errors.ts";
import type { State } from "../protocol/state.ts";
import { matching, Name, RoundNumber } from "../protocol/values.ts";
import { ViewKey } from "../protocol/view-keys.ts";
import type { OwnFile } from "./verification.ts";

/** A receipt is the largest of the three. */
export const MAX_OWN_FILE_BYTES = MAX_RECEIPT_BYTES;
/** A name may be a whole path, whose end matters most. */
const LONGEST_NAME = 1_000;
const ASK_AGAIN = "Ask the operator for the file that `league key view` wrote.";

const Hex = matching(/^[0-9a-f]{64}$/);
const KeyFile = v.strictObject({
  version: v.literal(1),
  league: Hex,
  season: Name,
  through: RoundNumber,
  secret: Hex,
});
type HeldKey = v.InferOutput<typeof KeyFile> & { name: string };

export function sortFiles(files: OwnFile[]): { kept: OwnFile[]; held: HeldKey[] } {
  const kept: OwnFile[] = [];
  const held: HeldKey[] = [];
  for (const file of files) {
    const name = oneLine(file.name, LONGEST_NAME);
    if (file.text.length > MAX_OWN_FILE_BYTES) {
      throw new BadInput(
        `${name} is too large to be a checkpoint, a receipt or a viewing key. Choose another file.`,
      );
    }
    // An editor may add a byte order mark, and Windows line ends. Neither can be part of a signed note.
    const text = file.text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
    // An operator chooses the text of a signed note, and must not be able to pass one off as a broken key.
    const isKey = !text.includes("\n\n— ") && /^[ \t]*(secret|version)[ \t]*=|viewing key/m.test(text);
    if (isKey) held.push(readKey(name, text));
    else kept.push({ ...file, name, text });
  }
  return { kept, held };
}

export function isReceipt(text: string): boolean {
  return text.trimStart().startsWith("c2sp.org/tlog-proof@");
}

function readKey(name: string, text: string): HeldKey {
  let values: Record<string, unknown> = {};
  try {
    values = parse(text);
  } catch {
    // The library's message would quote the key.
  }
  if (v.is(KeyFile, values)) return { ...values, name };
  if (values.secret && !values.season && !text.includes("viewing key")) {
    throw new BadInput(`${name} is a signing key, which must stay with its owner. ${ASK_AGAIN}`);
  }
  throw new BadInput(`${name} is not a viewing key, or is cut short or damaged. ${ASK_AGAIN}`);
}

/** By season, the furthest of the keys that rulings have published and those that the verifier holds. */
export function viewKeys(state: State, held: HeldKey[]): Map<string, ViewKey> {
  const keys = new Map<string, ViewKey>();
  for (const { name, publishedKey } of state.seasons) {
    if (publishedKey) keys.set(name, new ViewKey(publishedKey.through, publishedKey.secret));
  }
  for (const { name, league, season, through, secret } of held) {
    if (league !== toHex(state.league.id)) {
      throw new BadInput(
        `${name} is a viewing key of another league, ${league}. Check which league you meant.`,
      );
    }
    const { rules } = state.get("season", season) ?? {};
    if (rules?.name !== season || !rules.round_keys) {
      throw new BadInput(
        `${name} is a viewing key of season ${season}, and this copy of the league has no private season of that name. Check that the copy is up to date.`,
      );
    }
    const key = new ViewKey(through, hexToBytes(secret));
    if (!key.fits(rules.round_keys)) {
      throw new BadInput(
        `${name} does not open season ${season} through round ${through}. It was changed, or is another season's. ${ASK_AGAIN}`,
      );
    }
    if (through > (keys.get(season)?.through ?? 0)) keys.set(season, key);
  }
  return keys;
}
