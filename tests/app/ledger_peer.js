// The app's ledger without a page. It runs the calls on standard input, and prints their results. Bytes are hex.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { readBlob } from "../../league/app/ledger/blobs.ts";
import { toHex } from "../../league/app/ledger/bytes.ts";
import { readValue } from "../../league/app/ledger/cbor.ts";
import { checkSigned, parseCheckpoint, parseReceipt } from "../../league/app/ledger/checkpoint.ts";
import { Count, decode, encode, exact, Int, mapOf, within } from "../../league/app/ledger/codec.ts";
import { Corrupt, LeagueError, Missing } from "../../league/app/ledger/errors.ts";
import { Excerpt } from "../../league/app/ledger/excerpt.ts";
import { isLeagueKey, isSignature, platformAccepts } from "../../league/app/ledger/keys.ts";
import { Log, readCheckpoint } from "../../league/app/ledger/log.ts";
import { checkSignature, parseRecord, precheck, toCheck } from "../../league/app/ledger/records.ts";
import { Files, Web } from "../../league/app/ledger/sources.ts";
import { ed25519 } from "../../league/app/node_modules/@noble/curves/ed25519.js";
import * as v from "../../league/app/node_modules/valibot/dist/index.mjs";

const bytes = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
const SHAPES = { count: Count, int: Int, small: within(1, 3), exact: exact({ a: v.optional(Count) }) };
const PATIENCE_MS = 500;

/** Stand-ins for the WebCrypto of other platforms. */
const importKey = async (_, key) => key;
const PLATFORMS = {
  absent: undefined,
  "without Ed25519": { importKey: () => Promise.reject(new Error("Unrecognized name")) },
  cofactored: { importKey, verify: async (_, key, signature, text) => ed25519.verify(signature, text, key) },
  // It passes the probe, which is the first question, and then accepts anything.
  lax: { importKey, asked: 0, verify: async () => PLATFORMS.lax.asked++ > 0 },
};

function sourceAt(place) {
  if (place.startsWith("http://127.0.0.1:")) return new Web(new URL(`${place}/`), PATIENCE_MS);
  const files = readdirSync(place, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const paths = files.map((each) => join(each.parentPath, each.name));
  const entry = (path) => [relative(place, path).replaceAll(sep, "/"), new Blob([readFileSync(path)])];
  return new Files(new Map(paths.map(entry)));
}

let given = 0;

async function readLog(source, thorough, known) {
  const log = new Log(await readCheckpoint(source), known);
  given = 0;
  for await (const records of log.read(source, { thorough })) given += records.length;
  await log.checkTree(source, { thorough });
  return log;
}

const calls = {
  recoded: (raw) => toHex(encode(readValue(bytes(raw)))),
  repeated: (head, item, count) =>
    readValue(Buffer.concat([bytes(head), Buffer.alloc((count * item.length) / 2, item, "hex")])).length,
  shaped: (shape, raw) => {
    const value = decode(SHAPES[shape], bytes(raw));
    return typeof value === "bigint" ? `${value}n` : value;
  },
  mapped: (raw) => {
    const map = decode(mapOf(v.string(), Int), bytes(raw));
    return [[...map.keys()], toHex(encode(new Map([...map].reverse())))];
  },
  platform: (name) =>
    Boolean(Object.defineProperty(globalThis, "crypto", { value: { subtle: PLATFORMS[name] } })),
  key: (key) => isLeagueKey(bytes(key)),
  signed: (...parts) => isSignature(...parts.map(bytes)),
  accepted: (...parts) => platformAccepts(...parts.map(bytes)),
  record: async (raw) => {
    const record = parseRecord(bytes(raw));
    checkSignature(record);
    return [toHex(record.hash), ...(await precheck([toCheck(record)]))];
  },
  checkpoint: (raw) => {
    const { origin, size, root, signatures } = parseCheckpoint(bytes(raw));
    return [
      origin,
      size,
      toHex(root),
      signatures.map(({ name, id, signature }) => [name, toHex(id), toHex(signature)]),
    ];
  },
  operator: (raw, origin, keys) =>
    checkSigned(parseCheckpoint(bytes(raw)), origin, bytes(keys.at(-1)), keys.map(bytes)) ?? true,
  receipt: (raw) => toHex(parseReceipt(bytes(raw)).record),
  log: async (place, thorough, earlier) => {
    const log = await readLog(
      sourceAt(place),
      thorough,
      earlier && (await readLog(sourceAt(earlier), thorough)),
    );
    return [given, toHex(log.hash), toHex(log.root(log.size >> 1)), log.receipt(log.size >> 1)];
  },
  // Every record is as long as it may be. Gives the bytes that were asked for before the refusal.
  overfull: async (size) => {
    let asked = 0;
    let prev = new Uint8Array(32);
    let index = 0;
    const read = async () => {
      const bundle = Buffer.alloc(256 * 65_002);
      asked += bundle.length;
      for (let at = 0; at < bundle.length; at += 65_002, index++) {
        const statement = { version: 1, league: prev, kind: "note", key: null, after: null };
        const record = (length) =>
          encode({
            index,
            prev,
            time: 0,
            signature: null,
            statement: { ...statement, body: { a: new Uint8Array(length) } },
          });
        const raw = record(65_000 - record(256).length + 256);
        bundle.set(raw, bundle.writeUint16BE(raw.length, at));
        prev = parseRecord(raw).hash;
      }
      return bundle;
    };
    const log = new Log({ size });
    log.bytes = 480 * 2 ** 20;
    try {
      for await (const _ of log.read({ read }, { thorough: false }));
    } catch (error) {
      return [error.message, asked];
    }
    return null;
  },
  file: async (place, path, limit) => (await sourceAt(place).read(path, limit))?.length ?? null,
  excerpt: async (place, index) => toHex((await (await Excerpt.open(sourceAt(place))).record(index)).raw),
  blob: async (place, digest) => (await readBlob(sourceAt(place), bytes(digest))).length,
};

async function main() {
  const results = [];
  for (const [name, ...parts] of JSON.parse(readFileSync(0, "utf8"))) {
    given = 0;
    try {
      results.push(await calls[name](...parts));
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      const fault =
        error instanceof Corrupt ? "corrupt" : error instanceof Missing ? "missing" : "unavailable";
      results.push({ fault, message: error.message, index: error.index ?? null, given });
    }
  }
  console.log(JSON.stringify(results));
}

main();
