// Puts each record that some leagues tried to `step`, with no key and then with some. Prints why each was refused, or null.
import { readFileSync } from "node:fs";
import { toHex } from "../../league/app/ledger/bytes.ts";
import { Corrupt } from "../../league/app/ledger/errors.ts";
import { parseRecord } from "../../league/app/ledger/records.ts";
import { Reader } from "../../league/app/protocol/reader.ts";
import { applyRecord } from "../../league/app/protocol/replay.ts";
import { State } from "../../league/app/protocol/state.ts";
import { ViewKey } from "../../league/app/protocol/view-keys.ts";

const bytes = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));

function answersTo({ blobs, keys, attempts }) {
  const held = new Map(keys.map(([name, through, secret]) => [name, new ViewKey(through, bytes(secret))]));
  const passes = [new Reader(), new Reader(held)].map((reader) => ({ reader, state: new State() }));
  const refusalOf = (raw, isKept, { state, reader }) => {
    try {
      const record = parseRecord(bytes(raw));
      const named = Object.entries(record.statement.body).filter(
        ([, value]) => value instanceof Uint8Array && toHex(value) in blobs,
      );
      const tried = new State(state);
      applyRecord(
        tried,
        record,
        Object.fromEntries(named.map(([key, it]) => [key, bytes(blobs[toHex(it)])])),
        reader,
      );
      if (isKept) tried.merge();
      return null;
    } catch (error) {
      if (!(error instanceof Corrupt)) throw error;
      return error.message;
    }
  };
  return attempts.map(([raw, isKept]) => {
    const refusal = refusalOf(raw, isKept, passes[0]);
    return [refusal, refusal ?? refusalOf(raw, isKept, passes[1])];
  });
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answersTo)));
