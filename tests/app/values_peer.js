// Prints the app's result for each case of `values.json` on standard input. Bytes are hex.
import { readFileSync } from "node:fs";
import { concat, toHex } from "../../league/app/ledger/bytes.ts";
import { decode, encode } from "../../league/app/ledger/codec.ts";
import { Corrupt } from "../../league/app/ledger/errors.ts";
import { derive, digest } from "../../league/app/ledger/hashing.ts";
import { score } from "../../league/app/node/index.ts";
import { x25519 } from "../../league/app/node_modules/@noble/curves/ed25519.js";
import { rounded } from "../../league/app/protocol/boards.ts";
import { commit, dataContext } from "../../league/app/protocol/commitments.ts";
import { openBox, Secret } from "../../league/app/protocol/sealed.ts";
import { Rules } from "../../league/app/protocol/season.ts";
import { ViewKey } from "../../league/app/protocol/view-keys.ts";
import { flagOf, pack, unpack, withinLimits } from "../../league/app/protocol/weights.ts";
import { corrected, luckiest } from "../../league/app/scoring/deflation.ts";
import { DEFAULT_PRESET, presetJudging } from "../../league/app/scoring/presets.ts";

const bytes = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));
const judging = ({ preset, rank, gates }) =>
  JSON.stringify([preset, rank, gates.map(({ name, hard, settings }) => [name, hard, [...settings].sort()])]);

const results = {
  round_secrets: ({ seal, league, season, rounds, round }) => {
    const key = new ViewKey(rounds, derive("season-secret", bytes(seal), encode([bytes(league), season])));
    const escrowKey = key.escrowKey(round);
    return {
      secret: toHex(key.secret(round)),
      escrow_key: toHex(escrowKey),
      public_key: toHex(x25519.getPublicKey(escrowKey)),
    };
  },
  viewing_keys: ({ through, secret, round_keys }) =>
    new ViewKey(through, bytes(secret)).fits(round_keys.map(bytes)) || null,
  boxes: ({ through, secret, round, box }) => {
    try {
      return toHex(new ViewKey(through, bytes(secret)).decrypt(round, bytes(box)));
    } catch (error) {
      if (error instanceof Corrupt) return null;
      throw error;
    }
  },
  escrows: ({ secret, escrow, sealed, nonce, commitment, context }) => {
    const key = new ViewKey(1, bytes(secret)).escrowKey(1);
    const inside = openBox(key, x25519.getPublicKey(key), bytes(escrow));
    const made = { box: bytes(sealed), nonce: bytes(nonce), digest: bytes(commitment) };
    const decision = inside && new Secret(inside).open(made, bytes(context));
    return decision && toHex(decision);
  },
  data_commitments: ({ league, season, nonce, salt, blobs }) => {
    const content = concat(...blobs.map((blob) => digest("blob", bytes(blob))));
    return toHex(commit(dataContext(bytes(league), season, bytes(nonce)), bytes(salt), content));
  },
  weights: ({ mandate, weights }) => {
    const rules = { version: 2, mandate, assets: ["AAA", "BBB"] };
    const decision = { weights: pack(weights.map(BigInt)), forecasts: null };
    return flagOf(decision, rules) ? null : unpack(withinLimits(decision, rules).weights).map(Number);
  },
  rounding: ({ figure }) =>
    String(rounded({ figures: new Map([["a", BigInt(figure)]]), gates: [] }).figures.get("a")),
  // The app reads no season file. It must read these rules, and know their gates as the preset's.
  presets: ({ file }, blob) => {
    const own = presetJudging(file.preset ?? DEFAULT_PRESET[2]);
    return judging(decode(Rules, bytes(blob))) === judging(own) ? blob : judging(own);
  },
  hurdles: ({ trials, alpha, effective_bars }) => {
    const quantile = luckiest(trials, alpha);
    return { quantile, corrected: corrected(quantile, { bars: effective_bars, dependence: 1 }) };
  },
  scores: ({ periods_per_year, ...options }) =>
    score({ periodsPerYear: periods_per_year, ...options }).map(({ entry, verdict, figures, gates }) => ({
      entry,
      verdict,
      figures,
      gates: gates.map(({ name, status, value, threshold }) => [name, status, value, threshold]),
    })),
};

const cases = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([kind, { given, result }]) => results[kind](given, result))));
