/** Where a published league is read from: a web host, or files that the user chose. Either may be hostile. */

import { toText } from "./bytes.ts";
import { Corrupt, oneLine, Unavailable } from "./errors.ts";
import { type Reply, request } from "./request.ts";

/** Room for a host's own page about a file that it lacks. */
const ERROR_PAGE_BYTES = 2 ** 20;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const BUSY_PAUSES = [1, 2, 4, 8, 16];
/** In all, for one file, while a host answers that it is busy. */
const BUSY_SECONDS = 60;

export interface Source {
  /** Gives null for a file that is not there. With `fresh`, no cache may answer. */
  read(path: string, limit: number, fresh?: boolean, signal?: AbortSignal): Promise<Uint8Array | null>;
  /** The names in a folder, or none if there is no such folder. */
  names?(folder: string): string[] | Promise<string[]>;
}

export class Web implements Source {
  /** Of the last reply that no cache gave. */
  headers = new Headers();

  constructor(
    readonly url: URL,
    private readonly patienceMs?: number,
  ) {}

  async read(path: string, limit: number, fresh = false, signal?: AbortSignal): Promise<Uint8Array | null> {
    // The query is for caches between here and the host, which ignore what a browser asks of them.
    const url = new URL(fresh ? `${path}?fresh=${Math.random().toString(36).slice(2)}` : path, this.url);
    const options = { cache: fresh ? "no-store" : "default", signal } as const;
    const reply = await whenFree(() => this.follow(url, limit + ERROR_PAGE_BYTES, options), signal);
    if (fresh) this.headers = reply.headers;
    if (isMissing(path, reply)) return null;
    if (reply.status !== 200) {
      const remedy = isBusy(reply) ? "It is busy, so try later" : "Check the address, or try later";
      throw new Unavailable(`${url.host} answered ${reply.status} for ${path}. ${remedy}.`);
    }
    checkSize(path, reply.body.length, limit);
    return reply.body;
  }

  /** Plain HTTP is followed only within one site: no host may aim its readers at their own networks. */
  private async follow(start: URL, limit: number, options: RequestInit): Promise<Reply> {
    let url = start;
    for (let count = 0; count <= MAX_REDIRECTS; count++) {
      const reply = await request(url, limit, { ...options, redirect: "manual" }, this.patienceMs);
      // A browser hides a redirect's target from a page, and applies its own rules to it.
      if (reply.status === 0) return request(url, limit, options, this.patienceMs);
      const location = reply.headers.get("location");
      if (!REDIRECTS.includes(reply.status) || location === null) return reply;
      const target = URL.canParse(location, url) && new URL(location, url);
      if (!target || (target.protocol !== "https:" && target.origin !== url.origin)) {
        throw new Unavailable(`${start.href} redirects to ${oneLine(location)}, which is not HTTPS.`);
      }
      url = target;
    }
    throw new Unavailable(`${start.href} redirects more than ${MAX_REDIRECTS} times. Check the address.`);
  }
}

async function whenFree(ask: () => Promise<Reply>, signal?: AbortSignal): Promise<Reply> {
  let left = BUSY_SECONDS;
  for (const pause of BUSY_PAUSES) {
    const reply = await ask();
    const seconds = Math.max(pause, retryAfter(reply));
    left -= seconds;
    if (!isBusy(reply) || left < 0 || signal?.aborted) return reply;
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  }
  return ask();
}

function isBusy({ status, headers }: Reply): boolean {
  return status === 429 || (status === 503 && headers.has("retry-after"));
}

/** A host may give the seconds to wait, or a date. */
function retryAfter({ headers }: Reply): number {
  const text = headers.get("retry-after") ?? "";
  return /^[0-9]+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000 || 0;
}

function isMissing(path: string, { status, body }: Reply): boolean {
  // A trace or a lineage may itself be a page, so `readBlob` goes by the digest first.
  if (status === 200) return !/^blobs\/|\.html$/.test(path) && isPage(body);
  // S3 denies access to a file that it lacks. If it denies the checkpoint, the bucket may be private.
  if (status === 403) return path !== "checkpoint" && toText(body).includes("AccessDenied");
  return status === 404 || status === 410;
}

/** Cloudflare Pages sends its home page, with status 200, for a file that it lacks. */
export function isPage(body: Uint8Array): boolean {
  return /^\s*<(!doctype html|html)/i.test(toText(body.subarray(0, 1024)));
}

export class Files implements Source {
  private readonly folders = new Map<string, string[]>();

  /** By their paths below the published folder. */
  constructor(private readonly files: Map<string, Blob>) {
    for (const path of files.keys()) {
      const cut = path.lastIndexOf("/");
      const folder = path.slice(0, Math.max(cut, 0));
      const names = this.names(folder);
      names.push(path.slice(cut + 1));
      this.folders.set(folder, names);
    }
  }

  async read(path: string, limit: number): Promise<Uint8Array | null> {
    const file = this.files.get(path);
    if (!file) return null;
    checkSize(path, file.size, limit);
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Unavailable(
        `The folder's ${path} has changed since you chose it. Reload, and choose it again.`,
      );
    });
    return new Uint8Array(bytes);
  }

  names(folder: string): string[] {
    return this.folders.get(folder) ?? [];
  }
}

export function checkSize(path: string, size: number, limit: number): void {
  if (size > limit) throw new Corrupt(`its ${path} is larger than the format allows`);
}
