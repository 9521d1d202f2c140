/** One HTTP request, bounded in size and in time. */

import { Corrupt, oneLine, Unavailable } from "./errors.ts";

const PATIENCE_MS = 15_000;
/** Each byte that arrives buys this long, so a slow line works and a trickle does not. */
const MS_PER_BYTE = 1 / 20;
/** Of a reply that is no success, only enough is read to hold its reason. */
const REASON_BYTES = 2 ** 16;

export class NoAnswer extends Unavailable {}

export interface Reply {
  status: number;
  headers: Headers;
  body: Uint8Array;
}

export async function request(
  url: URL,
  limit: number,
  options: RequestInit,
  patienceMs = PATIENCE_MS,
): Promise<Reply> {
  const control = new AbortController();
  const abort = () => control.abort();
  const started = performance.now();
  const path = oneLine(url.pathname, 200);
  const tooLarge = () => new Corrupt(`its ${path} is larger than the format allows`);
  let size = 0;
  const isLate = () => performance.now() - started > patienceMs + size * MS_PER_BYTE;
  const watch = setInterval(() => isLate() && abort(), 250);
  options.signal?.addEventListener("abort", abort);
  try {
    options.signal?.throwIfAborted();
    const { ok, status, headers, body } = await fetch(url, { ...options, signal: control.signal });
    const promised = ok ? Number(headers.get("content-length")) || 0 : 0;
    if (promised > limit) throw tooLarge();
    // One buffer, since a list of tiny chunks would take far more memory than their bytes.
    let buffer = new Uint8Array(Math.max(promised, 0));
    const reader = body?.getReader();
    while (ok || size < REASON_BYTES) {
      const chunk = (await reader?.read())?.value;
      if (!chunk) return { status, headers, body: size === buffer.length ? buffer : buffer.slice(0, size) };
      const end = size + chunk.length;
      if (ok && end > limit) throw tooLarge();
      if (end > buffer.length) buffer = grown(buffer, Math.max(end, Math.min(2 * size, limit)));
      buffer.set(chunk, size);
      size = end;
    }
    abort();
    return { status, headers, body: buffer.subarray(0, REASON_BYTES) };
  } catch (error) {
    abort();
    if (error instanceof Corrupt) throw error;
    if (isLate()) throw new Unavailable(`${oneLine(url.host)} is too slow in sending ${path}.`);
    throw new NoAnswer(`${oneLine(url.host)} did not answer for ${path}.`);
  } finally {
    clearInterval(watch);
    options.signal?.removeEventListener("abort", abort);
  }
}

function grown(buffer: Uint8Array, length: number): Uint8Array<ArrayBuffer> {
  const larger = new Uint8Array(length);
  larger.set(buffer);
  return larger;
}
