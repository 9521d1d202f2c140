// The app's code without a page. It runs the calls on standard input, and prints their results. Bytes are hex.
import { existsSync, readFileSync } from "node:fs";
import { escrow } from "../../league/app/entrant/escrow.ts";
import { readPasted } from "../../league/app/entrant/paste.ts";
import { readLeague } from "../../league/app/entrant/reading.ts";
import { trimRounding } from "../../league/app/entrant/rounding.ts";
import { toHex } from "../../league/app/ledger/bytes.ts";
import { decode } from "../../league/app/ledger/codec.ts";
import { LeagueError } from "../../league/app/ledger/errors.ts";
import { isSignature } from "../../league/app/ledger/keys.ts";
import { checkConsistency, checkInclusion, Tree } from "../../league/app/ledger/merkle.ts";
import { parseRecord } from "../../league/app/ledger/records.ts";
import * as calendar from "../../league/app/protocol/calendar.ts";
import { applyRecord } from "../../league/app/protocol/replay.ts";
import { Rules } from "../../league/app/protocol/season.ts";
import { State } from "../../league/app/protocol/state.ts";
import { findBreach } from "../../league/app/protocol/weights.ts";
import { isNotable, sentenceOf } from "../../league/app/ui/read/sentences.ts";

const bytes = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));
const rulesOf = (hex) => decode(Rules, bytes(hex));
const headOf = ([size, root]) => ({ size, root: bytes(root) });

function summary(state, time, entrants) {
  const season = (each) => [
    each.rules.assets,
    Object.fromEntries(each.rules.aliases),
    [...each.retired].sort(),
    each.entries,
    calendar.firstChangeableRound(each, time),
    calendar.entriesClose(each.rules),
    calendar.graceEnds(each),
    each.admitted,
    each.board?.record ?? null,
  ];
  const slot = (entry, round) => {
    const { revisions, sealed, revealed } = state.slot(entry, round);
    const due = calendar.owedFrom(state.season(entry.season), round);
    return [round, revisions, sealed.at(-1)?.record ?? null, revealed?.record ?? null, due];
  };
  const entry = (each) => [
    each.name,
    each.firstRound,
    each.withdrawn?.round ?? null,
    each.ruledOut,
    each.revealed,
    each.decided.map((round) => slot(each, round)),
  ];
  const entrant = ({ key, made, entries }) => [
    toHex(key),
    made.length,
    entries.map((it) => entry(state.entry(it))),
  ];
  return [
    toHex(state.league.sealKey),
    state.seasons.map(season),
    entrants.map((name) => entrant(state.entrant(name))),
  ];
}

const calls = {
  sentence: (raw) => {
    const { statement } = parseRecord(bytes(raw));
    return [sentenceOf(statement), isNotable(statement)];
  },
  signed: (...parts) => isSignature(...parts.map(bytes)),
  included: (proof, index, leaf, head) => checkInclusion(proof.map(bytes), index, bytes(leaf), headOf(head)),
  consistent: (proof, old, head) => checkConsistency(proof.map(bytes), headOf(old), headOf(head)),
  prove: (leaves, index) => {
    const tree = new Tree();
    for (const leaf of leaves) tree.append(bytes(leaf));
    return [toHex(tree.root(leaves.length)), tree.proveInclusion(index, leaves.length).map(toHex)];
  },
  fold: (records, blobs, entrants) => {
    const state = new State();
    for (const raw of records.map(bytes)) {
      const record = parseRecord(raw);
      const { kind, body } = record.statement;
      applyRecord(state, record, kind === "season-opened" ? { rules: bytes(blobs[toHex(body.rules)]) } : {});
    }
    return summary(state, parseRecord(bytes(records.at(-1))).time, entrants);
  },
  read: async (folder, entrants) => {
    const read = async (path) =>
      existsSync(`${folder}/${path}`) ? new Uint8Array(readFileSync(`${folder}/${path}`)) : null;
    const { state, log } = await readLeague({ read }, {});
    return [summary(state, log.time, entrants), log.receipt(log.size >> 1)];
  },
  breach: (rules, weights) => findBreach(weights.map(BigInt), rulesOf(rules)) !== null,
  trim: (rules, weights) => trimRounding(weights.map(BigInt), rulesOf(rules)).map(Number),
  paste: (rules, text, units) => readPasted(text, rulesOf(rules), units).weights.map(Number),
  escrow: async (rules, sealKey, secret) =>
    toHex(await escrow({ sealKey: bytes(sealKey) }, rulesOf(rules), 1, bytes(secret))),
};

async function main() {
  const results = [];
  for (const [name, ...given] of JSON.parse(readFileSync(0, "utf8"))) {
    try {
      results.push(await calls[name](...given));
    } catch (error) {
      if (!(error instanceof LeagueError)) throw error;
      results.push(error.message);
    }
  }
  console.log(JSON.stringify(results));
}

main();
