/** The command's arguments, and the files that they name. Each flag means what it does to `league verify`. */

import { closeSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { toText } from "../ledger/bytes.ts";
import { BadInput, oneLine } from "../ledger/errors.ts";
import { showCount } from "../protocol/values.ts";
import { MAX_OWN_FILE_BYTES } from "../verifier/own-files.ts";
import type { VerifyOptions } from "../verifier/verification.ts";
import { isSystemError, readUpTo, reasonOf } from "./folder.ts";

export const HELP = `Usage: forward-league verify LEAGUE [OPTIONS]

Check a published league, and recompute every board. It checks no prices, so it
never confirms a record. The Python command, \`league verify\`, can.

Arguments:
  LEAGUE             A league's folder, its public folder, or its URL.

Options:
  --id ID            The id of the league that you mean.
  --policy FILE      The witnesses whom you trust for timing.
  --since FILE       A checkpoint that you saved. Repeatable.
  --receipt FILE     A receipt, or a folder of them. Repeatable.
  --view-key FILE    A viewing key, which opens a private season. Repeatable.
  --json             Print one JSON document, errors too.
  --version          Print the version.
  --help             Print this.

Exit status: 0 if no check failed, 1 if one did, 2 for wrong usage or input, and
3 if the league could not be read or fetched.

Example: forward-league verify fx/public --id LEAGUE_ID`;

const FLAGS = {
  id: { type: "string" },
  policy: { type: "string" },
  since: { type: "string", multiple: true },
  receipt: { type: "string", multiple: true },
  "view-key": { type: "string", multiple: true },
  json: { type: "boolean" },
  version: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;
const PYTHON_FLAGS =
  `require proof prices rerun entry season whole-site strict close market source cash-rate preset
  tolerance accept challenge signed dates decimal units timezone stamps encoding sheet column install`.split(
    /\s+/,
  );
const SEE_HELP = "See `forward-league --help`.";

type Flags = ReturnType<typeof parseArguments>["values"];

export function parseArguments(args: string[]) {
  const config = { args, options: FLAGS, allowPositionals: true } as const;
  for (const token of parseArgs({ ...config, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" || Object.hasOwn(FLAGS, token.name)) continue;
    if (PYTHON_FLAGS.includes(token.name)) throw onlyPython(token.rawName);
    throw new BadInput(`There is no option ${oneLine(token.rawName)}. ${SEE_HELP}`);
  }
  try {
    return parseArgs(config);
  } catch (error) {
    throw new BadInput(`${(error as Error).message.split(/\.?\n/)[0]}. ${SEE_HELP}`);
  }
}

export function leagueOf([command, league, extra]: string[]): string {
  if (command !== "verify") {
    throw new BadInput(
      `The only command here is verify. The others are the Python \`league\`'s. ${SEE_HELP}`,
    );
  }
  if (league === undefined) throw new BadInput(`LEAGUE is missing. Give its folder or its URL. ${SEE_HELP}`);
  if (extra !== undefined)
    throw new BadInput(`Give one league, and not also "${oneLine(extra)}". ${SEE_HELP}`);
  return league;
}

export function optionsOf({
  id,
  policy,
  since = [],
  receipt = [],
  "view-key": keys = [],
}: Flags): VerifyOptions {
  if (policy === "public") throw onlyPython("--policy public");
  try {
    if (since.some(isFolder)) throw onlyPython("--since with a folder");
    const paths = [...since, ...receipt.flatMap(receiptsAt), ...keys];
    return {
      id,
      policy: policy === undefined ? undefined : textOf(policy),
      files: paths.map((name) => ({ name, text: textOf(name), modified: statSync(name).mtimeMs / 1000 })),
    };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new BadInput(`Cannot read ${error.path}: ${reasonOf(error)}. Check its name.`);
  }
}

function onlyPython(what: string): BadInput {
  return new BadInput(
    `Only the Python verifier takes ${what}. Run \`league verify\` with the same arguments.`,
  );
}

function isFolder(path: string): boolean {
  return statSync(path).isDirectory();
}

function receiptsAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  const names = readdirSync(path).filter((name) => name.endsWith(".tlog-proof"));
  if (!names.length) {
    throw new BadInput(`${path} holds no receipts, which are named *.tlog-proof. Check the folder's name.`);
  }
  return names.sort().map((name) => join(path, name));
}

/** The user named it, so it may be a link or a pipe. */
function textOf(path: string): string {
  const limit = MAX_OWN_FILE_BYTES;
  if (isFolder(path)) throw new BadInput(`${path} is a folder. Give a file.`);
  const opened = openSync(path, "r");
  try {
    const bytes = readUpTo(opened, limit + 1);
    if (bytes.length <= limit) return toText(bytes);
    throw new BadInput(`${path} is over ${showCount(limit)} bytes, which is too large. Check its name.`);
  } finally {
    closeSync(opened);
  }
}
