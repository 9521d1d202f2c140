/** Its message is written for the person who uses the app. */
export class LeagueError extends Error {}

/** Bytes that are not what the format or a signature says they are. */
export class Corrupt extends LeagueError {}

/** A statement that the league's rules do not allow. */
export class Refused extends LeagueError {}

/** A file or a field that the user must mend. */
export class BadInput extends LeagueError {}

/** A host that did not answer. Trying again may help. */
export class Unavailable extends LeagueError {}

export function causeOf(error: unknown): string {
  return error instanceof LeagueError ? error.message : `The app met a fault (${error}). Please report it.`;
}
