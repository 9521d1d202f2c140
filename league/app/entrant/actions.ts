/** An entrant's statements. Each action makes them from the league's state, and sends nothing. */

import * as v from "valibot";
import { equal, randomBytes, toText } from "../ledger/bytes.ts";
import { encode } from "../ledger/codec.ts";
import { BadInput } from "../ledger/errors.ts";
import { digest } from "../ledger/hashing.ts";
import { Signer } from "../ledger/keys.ts";
import { type Signed, sign } from "../ledger/records.ts";
import { commit, decisionContext, strategyContext } from "../protocol/commitments.ts";
import { MAX_TRIALS } from "../protocol/limits.ts";
import { checkOpen } from "../protocol/rules/decisions.ts";
import { type Entry, type EntryName, nameOf, refuse, type State } from "../protocol/state.ts";
import { NAME_RULE, Name } from "../protocol/values.ts";
import { findBreach, formatDecision } from "../protocol/weights.ts";
import { escrow } from "./escrow.ts";
import { entrantOf, signerFor } from "./identity.ts";
import { type Keys, looksLikeKey } from "./keys.ts";
import type { Parcel } from "./parcel.ts";
import { newSecret, openDecision, secretsFor } from "./sealing.ts";

export const MAX_STRATEGY_BYTES = 2 ** 20;
/** The command line gives this name to any one Markdown file, so either can reveal what the other entered. */
export const STRATEGY_FILE = "strategy.md";

export interface Context {
  /** With the statements that still wait counted as taken. */
  state: State;
  keys: Keys;
  time: number;
}

/** Gives null if what it asks for is so already. */
export type Action = (context: Context) => Promise<Parcel | null>;

function signedBy({ state, keys }: Context, kind: string, body: unknown): Signed {
  return sign(state.league.id, kind, body, signerFor(state, keys));
}

function bundleOf(name: string, content: Uint8Array): Uint8Array {
  if (looksLikeKey(toText(content))) throw new BadInput("This holds a key, and a reveal would publish it.");
  if (content.length > MAX_STRATEGY_BYTES) {
    throw new BadInput("A strategy in the browser has at most 1 MiB. Use the command line for a larger one.");
  }
  return encode({ files: { [name]: content } });
}

export function enter(
  name: EntryName,
  strategy: Uint8Array,
  trials: number,
  continues: EntryName | null,
): Action {
  return async (context) => {
    const { state, keys } = context;
    if (!v.is(Name, name.entry)) throw new BadInput(`That name will not do for an entry. ${NAME_RULE}`);
    if (!toText(strategy).trim()) throw new BadInput("Describe your strategy. One sentence is enough.");
    if (!Number.isInteger(trials) || trials < 0 || trials > MAX_TRIALS) {
      throw new BadInput("The number of other strategies that you tried must be a whole number, 0 or more.");
    }
    const bundle = digest("blob", bundleOf(STRATEGY_FILE, strategy));
    const existing = state.get("entry", name.season, name.entry);
    if (existing?.name === name.entry && saltOf(state, keys, existing, bundle)) return null;
    const nonce = randomBytes(24);
    const about = strategyContext(state.league.id, name, nonce);
    const commitment = commit(about, newSecret(keys, about).salt, bundle);
    const joining = entrantOf(state, keys)
      ? []
      : [signedBy(context, "entrant-joined", { name: keys.name, next_key: keys.next_key })];
    const body = { ...name, commitment, nonce, decides: "sealed", trials, continues };
    return { statements: [...joining, signedBy(context, "strategy-committed", body)], blobs: [] };
  };
}

function saltOf(state: State, keys: Keys, entry: Entry, bundle: Uint8Array): Uint8Array | undefined {
  const about = strategyContext(state.league.id, nameOf(entry), entry.strategy.nonce);
  const salts = secretsFor(keys, about).map((secret) => secret.salt);
  return salts.find((salt) => equal(commit(about, salt, bundle), entry.strategy.digest));
}

export function revealStrategy(name: EntryName, file: string, content: Uint8Array): Action {
  return async ({ state, keys }) => {
    const entry = state.entry(name);
    const suffix = /.(\.[^.]+)$/.exec(file)?.[1]?.toLowerCase() ?? "";
    // The command line commits to text with Unix line ends, whatever an editor made of them.
    for (const bytes of [content, content.filter((byte, at) => byte !== 13 || content[at + 1] !== 10)]) {
      const blob = bundleOf(`strategy${suffix}`, bytes);
      const bundle = digest("blob", blob);
      const salt = saltOf(state, keys, entry, bundle);
      if (!salt) continue;
      const reveal = sign(state.league.id, "strategy-revealed", { ...name, salt, bundle });
      return entry.revealed === null ? { statements: [reveal], blobs: [blob] } : null;
    }
    return refuse(
      `This is not the strategy that ${entry.name} committed to. Give it exactly as it was then.`,
    );
  };
}

export function decide(name: EntryName, round: number, given: bigint[]): Action {
  return async (context) => {
    const { state, keys, time } = context;
    const season = state.season(name.season);
    const entry = state.entry(name);
    checkOpen(season, entry, round, time);
    // Every asset has its place, so the length of a sealed decision says nothing of its weights.
    const weights = season.rules.assets.map((_, place) => given[place] ?? 0n);
    const breach = findBreach(weights, season.rules);
    if (breach) refuse(`${breach} Such a decision would disqualify you.`);
    const content = formatDecision(weights);
    const current = openDecision(state, keys, entry, round);
    if (current && equal(current.decision, content)) return null;
    const revision = state.slot(entry, round).revisions + 1;
    const nonce = randomBytes(24);
    const about = decisionContext(state.league.id, entry, round, { revision, nonce });
    const secret = newSecret(keys, about);
    const body = {
      ...name,
      round,
      revision,
      nonce,
      commitment: commit(about, secret.salt, content),
      sealed: secret.seal(content, nonce),
      escrow: escrow(state.league, season.rules, round, secret.key),
    };
    return { statements: [signedBy(context, "decision-committed", body)], blobs: [] };
  };
}

export function withdraw(name: EntryName, round: number): Action {
  return async (context) =>
    context.state.entry(name).withdrawn
      ? null
      : { statements: [signedBy(context, "entry-withdrawn", { ...name, round })], blobs: [] };
}

/** Puts the context's keys to work. `lastGood` reports a theft: it is the last record that their owner trusts. */
export function rotate(lastGood: number | null): Action {
  return async ({ state, keys }) => {
    const entrant = entrantOf(state, keys) ?? refuse("This key has not joined the league.");
    const signer = new Signer(keys.seed);
    if (equal(signer.key, entrant.key)) return null;
    const body = {
      entrant: entrant.name,
      next_key: keys.next_key,
      seal_key: null,
      compromised_after: lastGood,
    };
    return { statements: [sign(state.league.id, "key-rotated", body, signer)], blobs: [] };
  };
}
