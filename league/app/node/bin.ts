#!/usr/bin/env node
/** The command's entry point. It loads the rest only in a Node that can run it. */

import { checkNode } from "./runtime.ts";

async function start(): Promise<number> {
  checkNode();
  const { main } = await import("./command.ts");
  return main(process.argv.slice(2));
}

start().then(
  (status) => {
    process.exitCode = status;
  },
  (error: Error) => {
    console.error(`error: ${error.message}`);
    process.exitCode = 3;
  },
);
