/** One HTTP request, bounded in size and in time. */

import { concat } from "./bytes.ts";
import { Corrupt, Unavailable } from "./errors.ts";

const PATIENCE_MS = 15_000;
/** Each byte that arrives buys this long, so a slow line works and a trickle does not. */
const MS_PER_BYTE = 1 / 20;

export interface Reply {
  status: number;
  headers: Headers;
  body: Uint8Array;
}

export async function request(url: URL, limit: number, options: RequestInit): Promise<Reply> {
  const control = new AbortController();
  const started = performance.now();
  const chunks: Uint8Array[] = [];
  let size = 0;
  const watch = setInterval(() => {
    if (performance.now() - started > PATIENCE_MS + size * MS_PER_BYTE) control.abort();
  }, 1_000);
  try {
    const { status, headers, body } = await fetch(url, { ...options, signal: control.signal });
    const reader = body?.getReader();
    for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
      size += part.value.length;
      if (size > limit) throw new Corrupt(`its ${url.pathname} is larger than the format allows`);
      chunks.push(part.value);
    }
    return { status, headers, body: concat(...chunks) };
  } catch (error) {
    control.abort();
    throw error instanceof Corrupt ? error : new Unavailable(`${url.host} did not answer.`);
  } finally {
    clearInterval(watch);
  }
}
