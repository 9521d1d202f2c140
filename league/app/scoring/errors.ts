/** An input cannot be scored. The message names it, the cause and the remedy. */
export class ScoringError extends Error {
  override name = "ScoringError";
}

/** The error for a name that is not among `known`. */
export function unknown(what: string, name: string, known: Iterable<string>): ScoringError {
  const names = [...known].join(", ");
  return new ScoringError(
    `unknown ${what} ${quote(name)}. ${names ? `Use one of: ${names}.` : "It has none."}`,
  );
}

export function quote(text: string): string {
  return JSON.stringify(text.slice(0, 60));
}
