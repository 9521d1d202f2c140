import type { Replayed } from "./replayed.ts";
import type { Finding, OwnFile } from "./verification.ts";

export function checkHistory(_log: Replayed, _kept: OwnFile[]): Finding {
  return { status: "unchecked", says: "" };
}
