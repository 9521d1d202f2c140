/** Its message is written for the person who uses the app. */
export class LeagueError extends Error {
  override name = "LeagueError";
}

/** Bytes that are not what the format or a signature says they are. */
export class Corrupt extends LeagueError {
  /** `index` is that of the first bad record, where one applies. */
  constructor(
    message: string,
    readonly index: number | null = null,
  ) {
    super(message);
  }
}

/** A statement that the league's rules do not allow. */
export class Refused extends LeagueError {}

/** A file or a field that the user must mend. */
export class BadInput extends LeagueError {
  override name = "BadInput";
}

/** A host that did not answer. Trying again may help. */
export class Unavailable extends LeagueError {
  override name = "Unavailable";
}

/** A file of the log that its source lacks. An upload may be under way, but the log does not verify without it. */
export class Missing extends Unavailable {
  constructor(
    message: string,
    readonly index: number | null = null,
  ) {
    super(message);
  }
}

/** A stranger's text, made short and printable for a message. */
export function oneLine(text: string, limit = 100): string {
  return text.slice(0, limit).replace(/[\p{C}\p{Z}]+/gu, " ") + (text.length > limit ? "..." : "");
}

export function causeOf(error: unknown): string {
  return error instanceof LeagueError ? error.message : `The app met a fault (${error}). Please report it.`;
}
