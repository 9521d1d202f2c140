// Prints what the npm package promises, with what it gives for the call of `verify` on standard input.
import { readFileSync } from "node:fs";
import { HELP } from "../../league/app/node/arguments.ts";
import * as api from "../../league/app/node/index.ts";

/** Each call lists its options when it is given one that it lacks. */
async function optionsOf(call) {
  try {
    await call({ "": 0 });
  } catch (error) {
    return error.message.split(": ").at(-1).match(/\w+/g).sort();
  }
}

async function main() {
  const [league, options] = JSON.parse(readFileSync(0, "utf8"));
  const names = {
    exports: Object.keys(api).sort(),
    flags: HELP.match(/(?<=^ {2})--[a-z-]+( [A-Z]+)?/gm).sort(),
    verify_options: await optionsOf((given) => api.verify(league, given)),
    score_options: await optionsOf(api.score),
  };
  const score = api.score({ returns: { a: [0.01, -0.02, 0.03] }, periodsPerYear: 252 });
  console.log(JSON.stringify([names, { verify: await api.verify(league, options), score }]));
}

main();
