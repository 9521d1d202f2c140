/**
 * Key files, in the command line's format.
 *
 * A working key signs, and opens all that its owner ever sealed. The next key's file holds all of that and the next
 * signing key too, so it alone can replace a key.
 */

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { argon2idAsync } from "@noble/hashes/argon2.js";
import { parse as parseToml } from "smol-toml";
import * as v from "valibot";
import { concat, fromBase64, randomBytes, toBase64, toHex, utf8 } from "../ledger/bytes.ts";
import { decode, encode, Hash } from "../ledger/codec.ts";
import { BadInput } from "../ledger/errors.ts";
import { keyDigest, Signer } from "../ledger/keys.ts";
import { Name } from "../protocol/values.ts";

export const MAX_KEY_FILE_BYTES = 2 ** 20;
const OPENING = "# A forward-league";

const Keys = v.strictObject({
  name: Name,
  seed: Hash,
  previous: v.nullable(Hash),
  seals: v.tupleWithRest([Hash], Hash),
  next_key: Hash,
  next_seed: v.nullable(Hash),
});
export type Keys = v.InferOutput<typeof Keys>;

const KeyFile = v.object({
  version: v.number(),
  secret: v.string(),
  argon2id_salt: v.optional(v.string()),
  season: v.optional(v.unknown()),
});

/** Fresh keys, or those that follow `after` in a rotation. They hold the next seed. */
export function newKeys(name: string, after?: Keys): Keys {
  const nextSeed = randomBytes(32);
  const seal = randomBytes(32);
  return {
    name,
    seed: after?.next_seed ?? randomBytes(32),
    previous: after?.seed ?? null,
    seals: after ? [...after.seals, seal] : [seal],
    next_key: keyDigest(new Signer(nextSeed).key),
    next_seed: nextSeed,
  };
}

export function working(keys: Keys): Keys {
  return { ...keys, next_seed: null };
}

/** A browser would save a second `ada.key` as `ada (1).key`, so each rotation gets names of its own. */
export function fileName({ name, seals, next_seed }: Keys): string {
  return `${name}${seals.length > 1 ? `-${seals.length}` : ""}${next_seed ? ".next" : ""}.key`;
}

/** What an operator needs to invite this key. It holds no secret. */
export function card(keys: Keys): string {
  return `league-card:${keys.name}:${toBase64(concat(new Signer(keys.seed).key, keys.next_key))}`;
}

export async function formatKeyFile(keys: Keys, passphrase = ""): Promise<string> {
  const role = keys.next_seed ? "next key. Keep it offline" : "working key. Keep it secret";
  const lines = [`${OPENING} ${role}.`, `# ${keys.name} ${toHex(new Signer(keys.seed).key)}`, "version = 1"];
  let secret = encode(keys);
  if (passphrase) {
    const salt = randomBytes(16);
    const nonce = randomBytes(24);
    secret = concat(nonce, xchacha20poly1305(await stretch(passphrase, salt), nonce).encrypt(secret));
    lines.push(`argon2id_salt = "${toBase64(salt)}"`);
  }
  return [...lines, `secret = "${toBase64(secret)}"`, ""].join("\n");
}

export function isLocked(text: string): boolean {
  return parseFields(text).argon2id_salt !== undefined;
}

export function looksLikeKey(text: string): boolean {
  return text.includes(OPENING) && /^secret = /m.test(text);
}

export async function parseKeyFile(text: string, passphrase = ""): Promise<Keys> {
  const { secret, argon2id_salt: salt } = parseFields(text);
  try {
    const bytes = fromBase64(secret);
    if (salt === undefined) return decode(Keys, bytes);
    const cipher = xchacha20poly1305(await stretch(passphrase, fromBase64(salt)), bytes.subarray(0, 24));
    return decode(Keys, cipher.decrypt(bytes.subarray(24)));
  } catch {
    const damaged = "This key file is damaged. Use another copy, or your other key file.";
    throw new BadInput(salt === undefined ? damaged : "The passphrase is wrong, or the file is damaged.");
  }
}

function parseFields(text: string): v.InferOutput<typeof KeyFile> {
  let fields: v.InferOutput<typeof KeyFile>;
  try {
    fields = v.parse(KeyFile, parseToml(text));
  } catch {
    throw new BadInput("This is not a key file, or it is damaged. Choose a file whose name ends in .key.");
  }
  if (fields.season !== undefined)
    throw new BadInput("This is a viewing key, which cannot sign. Choose your own.");
  if (fields.version !== 1)
    throw new BadInput(`This key file has version ${fields.version}. Get a newer app.`);
  return fields;
}

function stretch(passphrase: string, salt: Uint8Array): Promise<Uint8Array> {
  return argon2idAsync(utf8(passphrase), salt, { t: 3, m: 64 * 1024, p: 1, dkLen: 32 });
}
