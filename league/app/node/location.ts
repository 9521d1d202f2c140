/** Where a league is: an operator's folder, a published folder, or a URL. Any may end in `#id=HEX`. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BadInput, oneLine } from "../ledger/errors.ts";
import { type Source, Web } from "../ledger/sources.ts";
import { Folder } from "./folder.ts";

const SHOWN_LENGTH = 300;

export function addressOf(league: string | URL, id?: string): { where: string; id?: string } {
  const text = league instanceof URL && league.protocol === "file:" ? pathOf(league) : String(league);
  const [place = "", ...rest] = text.split("#id=");
  const linked = rest.join("#id=").split("&")[0] || undefined;
  const ids = new Set([linked, id].flatMap((each) => each?.trim().toLowerCase() ?? []));
  if (ids.size > 1) {
    throw new BadInput("The link's #id= and the id that you gave name different leagues. Give one of them.");
  }
  // The browser app's link, and the home page's, name the league too.
  return { where: place.replace(/^(https?:\/\/.*)\/(app|index)\.html$/i, "$1"), id: linked ?? id };
}

function pathOf(url: URL): string {
  return fileURLToPath(url) + url.hash;
}

export function sourceAt(where: string): Source {
  const shown = oneLine(where, SHOWN_LENGTH);
  if (/^https?:\/\//i.test(where)) {
    if (!URL.canParse(where)) throw new BadInput(`${shown} is not a URL. Copy it again, whole.`);
    const url = new URL(where);
    if (url.username || url.password) {
      throw new BadInput("The URL holds a name or a password. Give the league's public address.");
    }
    url.pathname = url.pathname.replace(/\/*$/, "/");
    return new Web(url);
  }
  for (const folder of [join(where, "public"), where]) {
    if (["checkpoint", "tile"].some((name) => existsSync(join(folder, name)))) return new Folder(folder);
  }
  throw new BadInput(`There is no league at "${shown}". Give its folder, its public folder or its URL.`);
}
