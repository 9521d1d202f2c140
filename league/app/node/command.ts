/** `forward-league verify`. Whatever goes wrong ends as one line and an exit status, as in `league`. */

import { BadInput, LeagueError } from "../ledger/errors.ts";
import manifest from "../package.json" with { type: "json" };
import { showCount } from "../protocol/values.ts";
import type { Progress, Verification } from "../verifier/verification.ts";
import { HELP, leagueOf, optionsOf, parseArguments } from "./arguments.ts";
import { verify } from "./index.ts";
import { escaped, reportOf, unicodeEscape } from "./report.ts";

const STATUS = { done: 0, failed: 1, badInput: 2, outside: 3 };
const CLEAR_LINE = "\r\x1b[K";

export async function main(args: string[]): Promise<number> {
  // Each write's callback hears of its failure.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const { text, status, isError } = await answer(args);
  const stream = isError ? process.stderr : process.stdout;
  const fault = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
    stream.write(`${text}\n`, done),
  );
  // A reader that has seen enough, such as `head`, does not change the answer.
  if (!fault || fault.code === "EPIPE" || isError) return status;
  process.stderr.write(`error: Cannot write the report (${fault.message}). Mend that, then try again.\n`);
  return STATUS.outside;
}

async function answer(args: string[]): Promise<{ text: string; status: number; isError?: boolean }> {
  try {
    const { values, positionals } = parseArguments(args);
    if (values.version) return { text: `${manifest.name} ${manifest.version}`, status: STATUS.done };
    if (values.help || !args.length) return { text: HELP, status: STATUS.done };
    const report = await withProgress((onProgress) =>
      verify(leagueOf(positionals), { ...optionsOf(values), onProgress }),
    );
    const text = values.json ? jsonOf(report) : reportOf(report);
    return { text, status: report.ok ? STATUS.done : STATUS.failed };
  } catch (error) {
    const status = error instanceof BadInput ? STATUS.badInput : STATUS.outside;
    const message =
      error instanceof LeagueError
        ? error.message
        : `A fault in forward-league (${error}). Please report it.`;
    if (args.includes("--json")) return { text: jsonOf({ error: message }), status };
    return { text: `error: ${escaped(message)}`, status, isError: true };
  }
}

async function withProgress(work: (show?: (progress: Progress) => void) => Promise<Verification>) {
  if (!process.stderr.isTTY) return work();
  const show = ({ stage, done, total }: Progress) => {
    process.stderr.write(`${CLEAR_LINE}${stage} ${showCount(done)} of ${showCount(total)} records`);
  };
  return work(show).finally(() => process.stderr.write(CLEAR_LINE));
}

/** In ASCII, since `JSON.stringify` leaves some control characters as they are. */
function jsonOf(document: unknown): string {
  return JSON.stringify(document, null, 2).replace(/[\x7f-\uffff]/g, unicodeEscape);
}
