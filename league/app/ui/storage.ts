import type { Store } from "../entrant/store.ts";

const FOLDER = "forward-league/";

/** The browser's storage. What it will not take is kept until the tab is closed. */
class DeviceStore implements Store {
  private readonly unsaved = new Map<string, string | null>();

  get isFailing(): boolean {
    return [...this.unsaved.values()].some((value) => value !== null);
  }

  get(name: string): string | null {
    if (this.unsaved.has(name)) return this.unsaved.get(name) ?? null;
    return attempt(() => localStorage.getItem(FOLDER + name)) ?? null;
  }

  set(name: string, value: string | null): void {
    this.unsaved.set(name, value);
    attempt(() => {
      if (value === null) localStorage.removeItem(FOLDER + name);
      else localStorage.setItem(FOLDER + name, value);
      this.unsaved.delete(name);
    });
  }

  clear(prefix: string): void {
    const saved = (attempt(() => Object.keys(localStorage)) ?? []).filter((name) => name.startsWith(FOLDER));
    for (const name of [...saved.map((each) => each.slice(FOLDER.length)), ...this.unsaved.keys()]) {
      if (name.startsWith(prefix)) this.set(name, null);
    }
  }
}

/** Storage throws when it is full, or when the user has blocked it. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const device = new DeviceStore();
