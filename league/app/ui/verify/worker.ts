/** Runs the verifier in a worker, so that the page stays alive. Both ends of that conversation are here. */

import { causeOf } from "../../ledger/errors.ts";
import { Files, type Source, Web } from "../../ledger/sources.ts";
import { type ShownRow, shownRow } from "../../verifier/rows.ts";
import type { ComputedBoard, Progress, Verification, VerifyOptions } from "../../verifier/verification.ts";
import { verifyLeague } from "../../verifier/verify.ts";

const TOO_LARGE =
  "The league may be too large for this device. Try a computer with more memory, or `league verify`.";

export interface Job {
  /** The address of a published folder, or the path of the one that `folder` holds. */
  place: string;
  folder?: Map<string, Blob>;
  options: Pick<VerifyOptions, "id" | "policy" | "files">;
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
  const stop = () => {
    worker.onmessage = worker.onerror = worker.onmessageerror = null;
    worker.terminate();
    URL.revokeObjectURL(address);
  };
  const hear = (news: News) => {
    if (!("progress" in news)) stop();
    onNews(news);
  };
  worker.onmessage = ({ data, ports: [reply] }) =>
    reply ? reply.postMessage(folder?.get(data)) : hear(data);
  worker.onerror = worker.onmessageerror = (event: Event) => {
    event.preventDefault();
    hear({
      fault: `The browser ended the verifier, or would not start it, so there is no answer. ${TOO_LARGE}`,
    });
  };
  worker.postMessage({ ...job, paths: folder && [...folder.keys()] } satisfies Sent);
  return stop;
}

/** In the worker. */
export function awaitJob(): void {
  const tell = (news: News) => postMessage(news);
  self.onmessage = async ({ data: { place, paths, options } }: MessageEvent<Sent>) => {
    try {
      const source = paths ? folderInPage(paths) : new Web(new URL(place));
      const onProgress = (progress: Progress) => tell({ progress });
      const found = await verifyLeague(source, place, { ...options, onProgress });
      // The page must copy all that it is sent, and whole rows of a large board would freeze it.
      const boards = found.boards.map((board) => ({
        ...board,
        rows: board.rows.map((row) => shownRow(row, board.rank)),
      }));
      tell({ result: { ...found, boards } });
    } catch (error) {
      // No standard names this failure. These are the words of V8, and of Firefox and Safari.
      const isFull = /^(RangeError: .*allocation failed|(\w+Error: )?out of memory)/i.test(`${error}`);
      tell({ fault: isFull ? `The verifier ran out of memory. ${TOO_LARGE}` : causeOf(error) });
    }
  };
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
