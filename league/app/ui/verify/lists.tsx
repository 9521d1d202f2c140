/** Parts for what a stranger's log may hold: any text, and lists of any length. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { showCount } from "../../protocol/values.ts";
import { Button } from "../parts.tsx";

const MORE_AT_ONCE = 200;

/** Control characters, and marks that reorder text, are written out. */
export function Text({ of }: { of: string }) {
  const code = (mark: string) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return <bdi dir="ltr">{of.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, code)}</bdi>;
}

interface Props<T> {
  of: T[];
  first: number;
  /** What the items are called. */
  name: string;
  children: (shown: T[]) => ComponentChildren;
}

/** Draws the first few items, and more when asked. */
export function Some<T>({ of, first, name, children }: Props<T>) {
  const [count, setCount] = useState(first);
  const left = of.length - count;
  return (
    <>
      {children(of.slice(0, count))}
      {of.length > first && (
        <p>
          <Button kind="link" onClick={() => setCount(left > 0 ? count + MORE_AT_ONCE : first)}>
            {left > 0 ? `Show more ${name} (${showCount(left)} left)` : `Show fewer ${name}`}
          </Button>
        </p>
      )}
    </>
  );
}
