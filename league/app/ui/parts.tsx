/** Small parts that every screen uses. */

import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { BadInput, causeOf, oneLine } from "../ledger/errors.ts";
import { counted } from "../protocol/values.ts";

type Children = { children?: ComponentChildren };

export function saveFile(name: string, text: string): void {
  // Browsers add ".txt" to the name of a text file.
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export interface Task {
  busy: boolean;
  fault: string | null;
  /** Does nothing while earlier work runs, so a double click acts once. */
  run(work: () => unknown): Promise<void>;
}

export function useTask(): Task {
  const running = useRef(false);
  const [state, setState] = useState({ busy: false, fault: null as string | null });
  const run = async (work: () => unknown) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, fault: null });
    let fault: string | null = null;
    try {
      await work();
    } catch (error) {
      fault = causeOf(error);
    }
    running.current = false;
    setState({ busy: false, fault });
  };
  return { ...state, run };
}

/** Draws its component again each second. */
export function useTicking(): void {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1_000);
    return () => clearInterval(timer);
  }, []);
}

export function Notice({ tone, children }: Children & { tone: "bad" | "warn" | "good" | "plain" }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Fault({ of }: { of: Pick<Task, "fault"> }) {
  return of.fault ? <Notice tone="bad">{of.fault}</Notice> : null;
}

/** A titled step. One that replaces another takes the focus, which would otherwise be lost with the old button. */
export function Panel({ title, step, children }: Children & { title: string; step?: string }) {
  const id = useId();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (hasActed && document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <section class="panel" aria-labelledby={id}>
      {step && <p class="kicker">{step}</p>}
      <h2 id={id} ref={heading} tabIndex={-1}>
        {title}
      </h2>
      {children}
    </section>
  );
}

let hasActed = false;
for (const event of ["click", "submit", "change"]) {
  addEventListener(event, () => {
    hasActed = true;
  });
}

type ButtonProps = Children & {
  onClick?: () => unknown;
  kind?: "main" | "danger" | "link";
  off?: boolean;
  label?: string;
};

/** Without `onClick` it submits its form. While it is off it keeps the focus, which `disabled` would drop. */
export function Button({ onClick, kind, off, label, children }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={kind}
      aria-disabled={off}
      aria-label={label}
      onClick={(event) => {
        // The second click of a double one may land on a button that the first has brought up.
        if (off || event.detail > 1) event.preventDefault();
        else onClick?.();
      }}
    >
      {children}
    </button>
  );
}

export function Form({ task, onSubmit, children }: Children & { task: Task; onSubmit: () => unknown }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        task.run(onSubmit);
      }}
    >
      {children}
    </form>
  );
}

type FieldProps = {
  label: string;
  hint?: string;
  value: string;
  onValue: (value: string) => void;
  /** Makes it a box for several lines. */
  rows?: number;
  type?: "password" | "search";
} & Pick<InputHTMLAttributes, "placeholder" | "inputMode">;

export function Field({ label, hint, onValue, rows, type, ...rest }: FieldProps) {
  const id = useId();
  const shared = {
    ...rest,
    id,
    "aria-describedby": hint ? `${id}-hint` : undefined,
    autocomplete: "off",
    onInput: (event: { currentTarget: { value: string } }) => onValue(event.currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
      {rows ? (
        <textarea {...shared} rows={rows} />
      ) : (
        <input
          {...shared}
          {...({ type: type ?? "text" } as { type: "text" })}
          autocapitalize="off"
          spellcheck={false}
        />
      )}
    </div>
  );
}

type ChoiceProps<T> = { label: string; value: T; options: [T, string][]; onValue: (value: T) => void };

export function Choice<T>({ label, value, options, onValue }: ChoiceProps<T>) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={options.findIndex(([each]) => each === value)}
        onChange={(event) => {
          const chosen = options[event.currentTarget.selectedIndex];
          if (chosen) onValue(chosen[0]);
        }}
      >
        {options.map(([, words], at) => (
          <option key={words} value={at}>
            {words}
          </option>
        ))}
      </select>
    </div>
  );
}

export function FilePicker(props: {
  label: string;
  folder?: boolean;
  several?: boolean;
  onFiles: (files: [File, ...File[]]) => void;
}) {
  return (
    <label class="picker">
      {props.label}
      <input
        type="file"
        multiple={props.several}
        ref={(input) => {
          if (input) input.webkitdirectory = Boolean(props.folder);
        }}
        onChange={({ currentTarget: input }) => {
          const [first, ...rest] = Array.from(input.files ?? []);
          if (first) props.onFiles([first, ...rest]);
          // So that choosing the same file again is a change.
          input.value = "";
        }}
      />
    </label>
  );
}

export async function readFile(file: File, limit: number): Promise<Uint8Array> {
  if (file.size > limit) {
    const most = limit % 2 ** 20 ? counted(limit, "byte") : `${limit / 2 ** 20} MiB`;
    throw new BadInput(`${oneLine(file.name)} is larger than ${most}. Check which file you chose.`);
  }
  return new Uint8Array(await file.arrayBuffer());
}

/** One press selects all of the text, since a page on plain HTTP has no clipboard. */
export function Copyable({ text, label, children }: Children & { text: string; label: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <>
      <p class="card">
        {text.split(/( )/).map((word, at) => (at % 2 ? word : <span key={at}>{word}</span>))}
      </p>
      <div class="buttons">
        {navigator.clipboard && <Button onClick={copy}>{isCopied ? "Copied" : label}</Button>}
        {children}
      </div>
    </>
  );
}

/** An operator's own words, in which only web addresses become links. */
export function Linked({ text }: { text: string }) {
  return (
    <>
      {text.split(/(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/).map((part, at) =>
        at % 2 ? (
          <a key={part} href={part} target="_blank" rel="noreferrer">
            {part}
          </a>
        ) : (
          part
        ),
      )}
    </>
  );
}

/** An action that cannot be undone, which asks once more. */
export function Confirm(props: Children & { ask: string; yes: string; onYes: () => unknown }) {
  const [isAsking, setAsking] = useState(false);
  const task = useTask();
  return (
    <div>
      <p>
        <Button onClick={() => setAsking(!isAsking)}>{isAsking ? "No, leave it" : props.ask}</Button>
      </p>
      {isAsking && (
        <Notice tone="warn">
          <p>{props.children}</p>
          <Button kind="danger" off={task.busy} onClick={() => task.run(props.onYes)}>
            {props.yes}
          </Button>
        </Notice>
      )}
      <Fault of={task} />
    </div>
  );
}
