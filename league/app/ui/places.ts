/** Where a league is: what the app's own link names, an address that was typed, or a folder that was chosen. */

import { BadInput } from "../ledger/errors.ts";
import { counted } from "../protocol/values.ts";

/** Apart from the site's pages, which are never read. */
const MAX_FOLDER_FILES = 100_000;
/** The end of the path of any page of a site. Some hosts leave out `.html`. */
const PAGE =
  /\/seasons\/[^/]+\/(entries|boards|corrections|strategies|badges|rounds\/[^/]+)\/[^/]*$|\/(seasons\/[^/]+\/|entrants\/|log\/)?[^/]+\.html$|\/seasons\/[^/]+\/?$|\/*$/;

export const link = paramsOf(location.href);

export function paramsOf(address: string): URLSearchParams {
  return new URLSearchParams(address.match(/#(.*)/)?.[1]);
}

/** The league that the link names, or else the one beside this file. Empty if there is neither. */
export function namedLeague(): string {
  return link.get("league") ?? (location.protocol.startsWith("http") ? new URL(".", location.href).href : "");
}

/**
 * A link from the app's other screens to the verifier's. Their id may have come from the operator's own page, so it
 * is given as `seen`, which pins nothing.
 */
export function verifyLink(about: {
  league: string;
  seen?: string;
  season?: string;
  entry?: string;
  board?: string;
  id?: string;
}): string {
  const given = Object.entries(about).filter(([, value]) => value !== undefined);
  return `#verify&${new URLSearchParams(given)}`;
}

/** The published folder to which the address of any page of a league's site belongs. */
export function folderOf(address: string): URL {
  // An anchor reads an address as `URL` does, and does not throw at a bad one.
  const { origin, pathname } = Object.assign(document.createElement("a"), { href: address });
  if (!/^https?:\/\//i.test(address) || !origin.startsWith("http")) {
    throw new BadInput("That is not a web address. Give one that starts with https://.");
  }
  return new URL(origin + pathname.replace(PAGE, "/"));
}

export interface Folder {
  path: string;
  /** By their paths below it. */
  files: Map<string, Blob>;
}

/** A published folder, or the one in an operator's folder. The operator's keys are in `private/`. */
export function publishedIn(chosen: File[]): Folder {
  const paths = chosen.map((file) => file.webkitRelativePath);
  const [top] = (paths[0] ?? "").split("/");
  const path = [`${top}/public`, `${top}`].find((each) => paths.includes(`${each}/checkpoint`));
  if (!path) {
    throw new BadInput(
      "That folder holds no league. Choose the one with a file named checkpoint, which an operator calls public.",
    );
  }
  const files = new Map<string, Blob>();
  for (const file of chosen) {
    if (!file.webkitRelativePath.startsWith(`${path}/`)) continue;
    const below = file.webkitRelativePath.slice(path.length + 1);
    if (!/^(private|seasons|entrants|log|\.git)\//i.test(below)) files.set(below, file);
    if (files.size > MAX_FOLDER_FILES) {
      throw new BadInput(
        `That folder has more than ${counted(MAX_FOLDER_FILES, "file")}, which is too many for the app. Use the \`league\` command.`,
      );
    }
  }
  return { path, files };
}
