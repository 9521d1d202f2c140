/** Runs the verifier in workers, so that the page stays alive. Both ends of each conversation are here. */

import { causeOf } from "../../ledger/errors.ts";
import { precheck } from "../../ledger/records.ts";
import { NoAnswer } from "../../ledger/request.ts";
import { Files, type Source, Web } from "../../ledger/sources.ts";
import { type ShownRow, shownRow } from "../../verifier/rows.ts";
import type { ComputedBoard, Progress, Verification, VerifyOptions } from "../../verifier/verification.ts";
import { verifyLeague } from "../../verifier/verify.ts";

/** To draw each step would take a tenth of the time. */
const PROGRESS_MS = 250;
const TOO_LARGE =
  "The league may be too large for this device. Try a computer with more memory, or `league verify`.";

const BARRED =
  "It may be down, or may not let other sites read its files. If so, verify a copy of its folder, or use `league verify`.";

export interface Job {
  /** The address of a published folder, or the path of the one that `folder` holds. */
  place: string;
  folder?: Map<string, Blob>;
  options: Pick<VerifyOptions, "id" | "policy" | "files" | "board">;
}

/** A job as the worker is sent it. Sending thousands of files would freeze the page, so it asks for each. */
type Sent = Omit<Job, "folder"> & { paths?: string[] };

export type ShownBoard = Omit<ComputedBoard, "rows"> & { rows: ShownRow[] };
export type Result = Omit<Verification, "boards"> & { boards: ShownBoard[] };
export type News = { progress: Progress } | { result: Result } | { fault: string };

/** In the page. Gives the call that stops the work. */
export function startJob({ folder, ...job }: Job, onNews: (news: News) => void): () => void {
  const script = document.querySelector("#app + script")?.textContent ?? "";
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(address);
  // Chromium's WebCrypto checks a signature on the thread that asks, and that is a third of the work.
  const checker = new Worker(address);
  const stop = () => {
    for (const each of [worker, checker]) {
      each.onmessage = each.onerror = each.onmessageerror = null;
      each.terminate();
    }
    URL.revokeObjectURL(address);
  };
  const hear = (news: News) => {
    if (!("progress" in news)) stop();
    onNews(news);
  };
  worker.onmessage = ({ data, ports: [reply] }) =>
    reply ? reply.postMessage(folder?.get(data)) : hear(data);
  worker.onerror =
    worker.onmessageerror =
    checker.onerror =
      (event: Event) => {
        event.preventDefault();
        hear({
          fault: `The browser ended the verifier, or would not start it, so there is no answer. ${TOO_LARGE}`,
        });
      };
  const { port1, port2 } = new MessageChannel();
  checker.postMessage(null, [port1]);
  worker.postMessage({ ...job, paths: folder && [...folder.keys()] } satisfies Sent, [port2]);
  return stop;
}

/** In a worker. One is sent the job, and the other checks its signatures. The port joins the two. */
export function awaitJob(): void {
  const tell = (news: News) => postMessage(news);
  self.onmessage = async ({ data: job, ports: [port] }: MessageEvent<Sent | null>) => {
    if (!port) return;
    if (!job) return serveChecks(port);
    const { place, paths, options } = job;
    try {
      const source = paths ? folderInPage(paths) : new Web(new URL(place));
      let told = -Infinity;
      const onProgress = (progress: Progress) => {
        if (performance.now() < told + PROGRESS_MS) return;
        told = performance.now();
        tell({ progress });
      };
      const found = await verifyLeague(source, place, { ...options, onProgress, precheck: checksOver(port) });
      // The page must copy all that it is sent, and whole rows of a large board would freeze it.
      const boards = found.boards.map((board) => ({
        ...board,
        rows: board.rows.map((row) => shownRow(row, board.rank)),
      }));
      tell({ result: { ...found, boards } });
    } catch (error) {
      // No standard names this failure. These are the words of V8, and of Firefox and Safari.
      const isFull = /^(RangeError: .*allocation failed|(\w+Error: )?out of memory)/i.test(`${error}`);
      // A browser tells a page nothing of why another site could not be read.
      const mayBeBarred = error instanceof NoAnswer && new URL(place).origin !== self.origin;
      const cause = causeOf(error) + (mayBeBarred ? ` ${BARRED}` : "");
      tell({ fault: isFull ? `The verifier ran out of memory. ${TOO_LARGE}` : cause });
    }
  };
}

function serveChecks(port: MessagePort): void {
  port.onmessage = async ({ data: [number, signed] }) => port.postMessage([number, await precheck(signed)]);
}

function checksOver(port: MessagePort): typeof precheck {
  const waiting = new Map<number, (accepted: boolean[]) => void>();
  let count = 0;
  port.onmessage = ({ data: [number, accepted] }) => {
    waiting.get(number)?.(accepted);
    waiting.delete(number);
  };
  return (signed) =>
    new Promise((resolve) => {
      waiting.set(++count, resolve);
      port.postMessage([count, signed]);
    });
}

function folderInPage(paths: string[]): Source {
  const unsent = new Blob();
  const listing = new Files(new Map(paths.map((path) => [path, unsent])));
  return {
    names: (folder) => listing.names(folder),
    async read(path, limit) {
      const { port1, port2 } = new MessageChannel();
      const { data: file } = await new Promise<MessageEvent<Blob | undefined>>((resolve) => {
        port1.onmessage = resolve;
        postMessage(path, { transfer: [port2] });
      });
      port1.close();
      return file ? new Files(new Map([[path, file]])).read(path, limit) : null;
    },
  };
}
