// Puts each record that some leagues tried to `step`, with no key and then with some. Prints why each was refused, or null.
import { readFileSync } from "node:fs";
import { Corrupt, Missing } from "../../league/app/ledger/errors.ts";
import { parseRecord } from "../../league/app/ledger/records.ts";
import { Reader } from "../../league/app/protocol/reader.ts";
import { replay } from "../../league/app/protocol/replay.ts";
import { State } from "../../league/app/protocol/state.ts";
import { ViewKey } from "../../league/app/protocol/view-keys.ts";

const bytes = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));

async function answersTo({ blobs, keys, attempts }) {
  const held = new Map(keys.map(([name, through, secret]) => [name, new ViewKey(through, bytes(secret))]));
  const [keyless, keyed] = [new Reader(), new Reader(held)].map((reader) => ({ reader, state: new State() }));
  const source = {
    read: async (path) => (blobs[path.slice(-64)] === undefined ? null : bytes(blobs[path.slice(-64)])),
  };
  const refusalOf = async (raw, isKept, { state, reader }) => {
    try {
      const tried = new State(state);
      await replay([parseRecord(bytes(raw))], { source, state: tried, reader });
      if (isKept) tried.merge();
      return null;
    } catch (error) {
      if (!(error instanceof Corrupt || error instanceof Missing)) throw error;
      return error.message;
    }
  };
  const answers = [];
  for (const [raw, isKept] of attempts) {
    const refusal = await refusalOf(raw, isKept, keyless);
    answers.push([refusal, refusal ?? (await refusalOf(raw, isKept, keyed))]);
  }
  return answers;
}

Promise.all(JSON.parse(readFileSync(0, "utf8")).map(answersTo)).then((all) =>
  console.log(JSON.stringify(all)),
);
