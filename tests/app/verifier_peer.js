// For each line of standard input, which gives a league and options, prints a line with what `verify` gives.
import { createInterface } from "node:readline";
import { verify } from "../../league/app/node/index.ts";

async function main() {
  for await (const line of createInterface({ input: process.stdin })) {
    const fault = (error) => ({ error: error.constructor.name, message: error.message, stack: error.stack });
    console.log(JSON.stringify(await verify(...JSON.parse(line)).catch(fault)));
  }
}

main();
