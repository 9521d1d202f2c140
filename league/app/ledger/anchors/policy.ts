/** Trust policies (c2sp.org/tlog-policy): which witnesses a verifier believes, and how many must cosign. */

import { equal } from "../bytes.ts";
import type { Checkpoint } from "../checkpoint.ts";
import { BadInput, oneLine } from "../errors.ts";
import { COSIGNATURE_V1, ED25519, isSignedBy, ML_DSA_44, type NoteKey, parseKey } from "./note-key.ts";

/** Each key takes milliseconds to check. */
export const MAX_POLICY_CHARACTERS = 131_072;
const FORMS = new Map([
  ["log", { form: "log KEY [URL]", least: 1, most: 2 }],
  ["witness", { form: "witness NAME KEY [URL]", least: 2, most: 3 }],
  ["group", { form: "group NAME all|any|NUMBER MEMBER...", least: 3, most: Infinity }],
  ["quorum", { form: "quorum NAME", least: 1, most: 1 }],
]);

export class Policy {
  /** By the names that the policy gives them. No two have the same public key. */
  readonly witnesses = new Map<string, NoteKey>();
  /** Whether it names a timestamp authority. None is read here. */
  trustsTimestamps = false;
  private readonly logs: NoteKey[] = [];
  /** Each comes after its members. */
  private readonly groups = new Map<string, { threshold: number; members: string[] }>();
  private readonly members = new Set<string>();
  /** Nothing is named `none`, so that quorum is never complete. */
  private quorum = "";

  constructor(text: string) {
    if (text.length > MAX_POLICY_CHARACTERS) {
      fault("Your policy is too large. Check that you gave the right text.");
    }
    const lines = text.replace(/^\ufeff/, "").split(/\r?\n/);
    for (const [at, line] of lines.entries()) {
      try {
        this.read(line);
      } catch (error) {
        throw error instanceof BadInput
          ? new BadInput(`Your policy, line ${at + 1}: ${error.message}`)
          : error;
      }
    }
    if (!this.quorum)
      fault("Your policy has no quorum line. End it with `quorum NAME`, or with `quorum none`.");
  }

  /** Whether a listed log signed this. A policy that lists none leaves that to its reader. */
  acceptsLog(checkpoint: Checkpoint): boolean {
    const signed = ({ name, algorithm, key }: NoteKey) =>
      name === checkpoint.origin && algorithm === ED25519 && isSignedBy(checkpoint, key);
    return !this.logs.length || this.logs.some(signed);
  }

  /** The second in which the quorum was complete, given each witness's by its name in the policy. */
  quorumTime(times: Iterable<[string, number]>): number | undefined {
    const done = new Map(times);
    for (const [name, { threshold, members }] of this.groups) {
      const time = members.flatMap((member) => done.get(member) ?? []).sort((a, b) => a - b)[threshold - 1];
      if (time !== undefined) done.set(name, time);
    }
    return done.get(this.quorum);
  }

  /** The quorum in words, such as `2 of (a.example, b.example, c.example)`. Undefined if there is none. */
  describe(): string | undefined {
    const words = new Map([...this.witnesses].map(([name, key]) => [name, key.name]));
    for (const [name, { threshold, members }] of this.groups) {
      words.set(name, oneLine(`${threshold} of (${members.map((each) => words.get(each)).join(", ")})`, 500));
    }
    const quorum = words.get(this.quorum);
    return quorum && oneLine(quorum, 500);
  }

  private read(line: string): void {
    if (/(?![\t\x80-\x9f])\p{Cc}/u.test(line)) fault("it holds a control character. Type the line again.");
    const [word = "#", ...rest] = line.match(/[^ \t]+/g) ?? [];
    if (word.startsWith("#@")) {
      if (!/^#@ ?timestamp-roots (public|file .+)$/s.test([word, ...rest].join(" "))) {
        fault("unknown #@ line. Write `#@ timestamp-roots public` or `#@ timestamp-roots file NAME`.");
      }
      this.trustsTimestamps = true;
    }
    if (word.startsWith("#")) return;
    const { form, least, most } =
      FORMS.get(word) ?? fault(`${quoted(word)} is unknown. Start with log, witness, group, quorum or #.`);
    if (rest.length < least || rest.length > most)
      fault(`this is not a whole ${word} line. Write \`${form}\`.`);
    const [first = "", second = "", ...members] = rest;
    if (word === "log") this.addLog(parseKey(first));
    else if (word === "witness") this.addWitness(first, parseKey(second));
    else if (word === "group") this.addGroup(first, second, members);
    else this.setQuorum(first);
  }

  private addLog(log: NoteKey): void {
    if (this.logs.some(({ key }) => equal(key, log.key))) {
      fault("this log has the public key of an earlier log. Delete one of them.");
    }
    this.logs.push(log);
  }

  private addWitness(name: string, witness: NoteKey): void {
    const { algorithm } = witness;
    if (algorithm !== COSIGNATURE_V1 && algorithm !== ML_DSA_44) {
      const kind = algorithm === ED25519 ? "a log's key" : `of type ${algorithm}`;
      fault(`this key is ${kind}. Give the witness's cosignature key: Ed25519, of type 4.`);
    }
    this.checkNew(name);
    for (const [other, { key }] of this.witnesses) {
      if (equal(key, witness.key)) {
        fault(
          `${quoted(other)} has this public key too, so one witness would count twice. Delete one of them.`,
        );
      }
    }
    this.witnesses.set(name, witness);
  }

  private addGroup(name: string, word: string, members: string[]): void {
    this.checkNew(name);
    for (const member of members) {
      this.checkDefined(member);
      if (this.members.has(member)) {
        fault(`${quoted(member)} is a member already, and would count twice. List it only once.`);
      }
      this.members.add(member);
    }
    let threshold = /^[0-9]{1,9}$/.test(word) ? Number(word) : 0;
    if (word === "any") threshold = 1;
    if (word === "all") threshold = members.length;
    if (threshold < 1 || threshold > members.length) {
      fault(`${quoted(word)} is no threshold. Write any, all, or a number from 1 to ${members.length}.`);
    }
    this.groups.set(name, { threshold, members });
  }

  private setQuorum(name: string): void {
    if (this.quorum) fault("this is a second quorum. Join the two in a group, and name that.");
    if (name !== "none") this.checkDefined(name);
    this.quorum = name;
  }

  private checkNew(name: string): void {
    if (name === "none" || this.defines(name)) fault(`the name ${quoted(name)} is taken. Choose another.`);
  }

  private checkDefined(name: string): void {
    if (!this.defines(name))
      fault(`${quoted(name)} is no witness or group so far. Define it on an earlier line.`);
  }

  private defines(name: string): boolean {
    return this.witnesses.has(name) || this.groups.has(name);
  }
}

/** Text from a web page may hold no-break spaces, which look like those that part words. */
function quoted(word: string): string {
  const code = (odd: string) => `<U+${odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
  return `"${oneLine(word.replace(/[\p{C}\p{Z}]/gu, code), 60)}"`;
}

function fault(cause: string): never {
  throw new BadInput(cause);
}
