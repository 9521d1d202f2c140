/** Text that is kept between visits. Browsers lose it, so nothing here may be the only copy of a key. */

export interface Store {
  get(name: string): string | null;
  /** Null removes the value. */
  set(name: string, value: string | null): void;
  /** Removes every value whose name starts so. */
  clear(prefix: string): void;
}

export function folderIn(store: Store, folder: string): Store {
  return {
    get: (name) => store.get(`${folder}/${name}`),
    set: (name, value) => store.set(`${folder}/${name}`, value),
    clear: (prefix) => store.clear(`${folder}/${prefix}`),
  };
}
