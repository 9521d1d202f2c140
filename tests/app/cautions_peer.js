// Answers the calls on standard input, for the parts of the cautions that `verify` does not offer alone.
import { readFileSync } from "node:fs";
import { Log, readCheckpoint } from "../../league/app/ledger/log.ts";
import { sourceAt } from "../../league/app/node/location.ts";
import { Reader } from "../../league/app/protocol/reader.ts";
import { replay } from "../../league/app/protocol/replay.ts";
import { State } from "../../league/app/protocol/state.ts";
import { shownRate } from "../../league/app/verifier/cautions/bar-rate.ts";
import { Cautions } from "../../league/app/verifier/cautions.ts";
import { departures } from "../../league/app/verifier/departures.ts";

const CALLS = {
  shownRate,
  departures(judging, preset) {
    const gates = judging.gates.map((gate) => ({
      ...gate,
      settings: new Map(Object.entries(gate.settings)),
    }));
    return departures({ ...judging, gates }, preset ?? undefined);
  },
  async withSteps(folder, steps) {
    const [source, state, reader, cautions] = [
      sourceAt(folder),
      new State(),
      new Reader(),
      new Cautions(steps),
    ];
    const log = new Log(await readCheckpoint(source));
    for await (const records of log.read(source, { thorough: true })) {
      await replay(records, { source, state, reader, observe: cautions.observe.bind(cautions) });
    }
    const boards = state.seasons.flatMap(({ board }) => board ?? []);
    return cautions.find({ source, log, state, reader }, boards, 0);
  },
};

const calls = JSON.parse(readFileSync(0, "utf8"));
Promise.all(calls.map(([name, ...given]) => CALLS[name](...given))).then((answers) =>
  console.log(JSON.stringify(answers)),
);
