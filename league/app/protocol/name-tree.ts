/** Values under paths of names. A tree of maps is quicker than to join each path into one key. */

export type Key = string | number;

export class NameTree {
  value: unknown;
  private below?: Map<Key, NameTree>;

  find(key: Key): NameTree | undefined {
    return this.below?.get(folded(key));
  }

  /** Makes the branch if it is not there. */
  branch(key: Key): NameTree {
    const found = this.find(key) ?? new NameTree();
    this.below ??= new Map();
    this.below.set(folded(key), found);
    return found;
  }

  /** The two share no branch afterwards. */
  copyInto(target: NameTree): void {
    if (this.value !== undefined) target.value = this.value;
    for (const [key, branch] of this.below ?? []) branch.copyInto(target.branch(key));
  }
}

/** Names that differ only in case are one key. */
function folded(key: Key): Key {
  return typeof key === "string" ? key.toLowerCase() : key;
}
