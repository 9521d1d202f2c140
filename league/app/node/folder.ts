/** A published league on disk. It may be a stranger's, so only plain files are read, and only up to a limit. */

import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { Corrupt, Unavailable } from "../ledger/errors.ts";
import { checkSize, type Source } from "../ledger/sources.ts";

/** If a link or a pipe takes the place of a file that was just looked at, it is neither followed nor waited for. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Its calls block, since a league has many small files, and a thread's round trip costs more than each. */
export class Folder implements Source {
  constructor(private readonly root: string) {}

  async read(path: string, limit: number): Promise<Uint8Array | null> {
    try {
      const file = this.inside(path);
      if (!lstatSync(file).isFile()) throw new Corrupt(`its ${path} is not a plain file`);
      const opened = openSync(file, READ_FLAGS);
      try {
        const { size } = fstatSync(opened);
        checkSize(path, size, limit);
        return readUpTo(opened, size);
      } finally {
        closeSync(opened);
      }
    } catch (error) {
      if (!isSystemError(error)) throw error;
      if (error.code === "ENOENT" || error.code === "ENOTDIR") return null;
      throw new Unavailable(`Cannot read ${join(this.root, path)}: ${reasonOf(error)}.`);
    }
  }

  names(folder: string): string[] {
    try {
      return readdirSync(this.inside(folder)).sort();
    } catch (error) {
      if (isSystemError(error)) return [];
      throw error;
    }
  }

  private inside(path: string): string {
    let place = this.root;
    for (const part of path.split("/")) {
      place = join(place, part);
      if (lstatSync(place).isSymbolicLink()) {
        throw new Corrupt(`its ${path} goes through a link, and a published log holds only plain files`);
      }
    }
    return place;
  }
}

export function readUpTo(opened: number, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let done = 0;
  while (done < size) {
    const count = readSync(opened, bytes, done, size - done, null);
    if (!count) break;
    done += count;
  }
  return bytes.subarray(0, done);
}

type SystemError = Error & { code: string; errno: number; path?: string };

export function isSystemError(error: unknown): error is SystemError {
  return error instanceof Error && "errno" in error;
}

/** Such as "permission denied". */
export function reasonOf({ code, errno }: SystemError): string {
  return getSystemErrorMap().get(errno)?.[1] ?? code;
}
