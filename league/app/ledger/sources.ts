/** Where a published league is read from: a web host, or files that the user chose. */

import { equal, toHex } from "./bytes.ts";
import { Corrupt, Unavailable } from "./errors.ts";
import { digest } from "./hashing.ts";
import { type Reply, request } from "./request.ts";

const MAX_BLOB_BYTES = 128 * 2 ** 20;
/** Room for a host's own page about a file that it lacks. */
const ERROR_PAGE_BYTES = 2 ** 20;

export interface Source {
  /** Gives null for a file that is not there. With `fresh`, no cache may answer. */
  read(path: string, limit: number, fresh?: boolean): Promise<Uint8Array | null>;
}

export class Web implements Source {
  /** Of the last reply that no cache gave. */
  headers = new Headers();

  constructor(readonly url: URL) {}

  async read(path: string, limit: number, fresh = false): Promise<Uint8Array | null> {
    // The query is for caches between here and the host, which ignore what a browser asks of them.
    const url = new URL(fresh ? `${path}?fresh=${Math.random().toString(36).slice(2)}` : path, this.url);
    const reply = await request(url, limit + ERROR_PAGE_BYTES, { cache: fresh ? "no-store" : "default" });
    if (fresh) this.headers = reply.headers;
    if (isMissing(reply)) return null;
    if (reply.status !== 200) throw new Unavailable(`${url.host} answered ${reply.status}.`);
    return checkSize(limit, path, reply.body.length, reply.body);
  }
}

/** S3 says 403 of a file that it lacks, and Cloudflare Pages sends its home page. */
function isMissing({ status, headers }: Reply): boolean {
  const isPage = status === 200 && Boolean(headers.get("content-type")?.startsWith("text/html"));
  return isPage || [403, 404, 410].includes(status);
}

export class Files implements Source {
  /** By their paths below the published folder. */
  constructor(private readonly files: Map<string, Blob>) {}

  async read(path: string, limit: number): Promise<Uint8Array | null> {
    const file = this.files.get(path);
    if (!file) return null;
    const bytes = await checkSize(limit, path, file.size, file)
      .arrayBuffer()
      .catch(() => {
        throw new Unavailable("The folder has changed since you chose it. Reload, and choose it again.");
      });
    return new Uint8Array(bytes);
  }
}

function checkSize<T>(limit: number, path: string, size: number, content: T): T {
  if (size > limit) throw new Corrupt(`its ${path} is larger than the format allows`);
  return content;
}

export async function readBlob(source: Source, wanted: Uint8Array): Promise<Uint8Array> {
  const path = `blobs/${toHex(wanted).slice(0, 2)}/${toHex(wanted)}`;
  const blob = await source.read(path, MAX_BLOB_BYTES);
  if (!blob) throw new Unavailable(`The league's ${path} is missing.`);
  if (!equal(digest("blob", blob), wanted))
    throw new Corrupt(`its ${path} is not the file that the log names`);
  return blob;
}
