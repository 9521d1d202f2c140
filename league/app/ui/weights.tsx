/** The fields of a decision, one for each asset, in percent. */

import { useId, useState } from "preact/hooks";
import { fold, readPasted, readPercent, type Units, UnitsNeeded } from "../entrant/paste.ts";
import type { Rules } from "../protocol/season.ts";
import type { Season } from "../protocol/state.ts";
import { counted } from "../protocol/values.ts";
import { limitsOf, sizeOf, sum, WHOLE } from "../protocol/weights.ts";
import type { Fields } from "./draft.ts";
import { Button, Fault, Field, Notice, useTask } from "./parts.tsx";
import { showPercent } from "./words.ts";

const LISTED = 20;

export function WeightFields(props: {
  season: Season;
  round: number;
  fields: Fields;
  onFields: (fields: Fields) => void;
}) {
  const { season, round, fields, onFields } = props;
  const [isAll, setAll] = useState(false);
  const [query, setQuery] = useState("");
  const id = useId();
  const { assets, aliases } = season.rules;
  const wanted = fold(query);
  const { largest } = limitsOf(season.rules);
  const byAlias = new Set(
    [...aliases].filter(([alias]) => fold(alias).includes(wanted)).map(([, asset]) => asset),
  );
  const matches = assets.flatMap((asset, place) =>
    fold(asset).includes(wanted) || byAlias.has(asset) ? [place] : [],
  );
  const isExact = (place: number) => fold(assets[place] ?? "") === wanted;
  const shown = matches.filter(
    (place, at) => isAll || at < LISTED || typeof fields[place] === "string" || isExact(place),
  );
  const set = (place: number, text: string) =>
    onFields(assets.map((_, at) => (at === place ? text : (fields[at] ?? null))));
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the key is pressed in the fields inside.
    <div onKeyDown={moveOnEnter}>
      <Field label="Search assets" type="search" value={query} onValue={setQuery} />
      <ul class="weights">
        {shown.map((place) => {
          const asset = assets[place];
          const text = fields[place] ?? "";
          const weight = readPercent(text);
          const isShort = text.trim().startsWith("-");
          return (
            <li key={place}>
              <label for={`${id}-${place}`}>
                {asset}
                {(season.retired.get(place) ?? Infinity) <= round && (
                  <small> retired: any weight stays in cash</small>
                )}
              </label>
              <span class="bar" aria-hidden="true">
                <span
                  class={isShort ? "short" : "long"}
                  style={{ width: shareOf(sizeOf(weight ?? 0n), largest) }}
                />
              </span>
              {/* A phone's keypad for decimals has no minus sign. */}
              <button
                type="button"
                class="side"
                tabIndex={-1}
                aria-label={`Short ${asset}`}
                aria-pressed={isShort}
                onClick={() =>
                  set(place, isShort ? text.replace("-", "") : `-${text.trim().replace("+", "")}`)
                }
              >
                Short
              </button>
              <span class="percent">
                <input
                  id={`${id}-${place}`}
                  type="text"
                  inputMode="decimal"
                  autocomplete="off"
                  placeholder="0"
                  value={text}
                  aria-describedby={`${id}-units`}
                  aria-invalid={weight === null || sizeOf(weight) > largest}
                  onInput={(event) => set(place, event.currentTarget.value)}
                />
              </span>
            </li>
          );
        })}
      </ul>
      <p class="hint" role="status">
        {!matches.length && `No asset matches “${query}”.`}
        {shown.length < matches.length && (
          <Button kind="link" onClick={() => setAll(true)}>
            Show {counted(matches.length - shown.length, "more asset")}
          </Button>
        )}
      </p>
      <p class="hint" id={`${id}-units`}>
        Each weight is a percent of your portfolio. A minus sign sells short, which gains if the price falls.
      </p>
    </div>
  );
}

/** As in a spreadsheet. */
function moveOnEnter(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const inputs = Array.from(event.currentTarget.querySelectorAll("input"));
  const at = inputs.indexOf(event.target as HTMLInputElement);
  if (event.key === "Enter" && at >= 0) (inputs[at + 1] ?? inputs[0])?.select();
}

function shareOf(part: bigint, whole: bigint): string {
  if (!part) return "0%";
  return part >= whole ? "100%" : `${Number((part * 1000n) / whole) / 10}%`;
}

export function Total({ weights, rules }: { weights: bigint[]; rules: Rules }) {
  const { least, most, largest } = limitsOf(rules);
  const gross = sum(weights.map(sizeOf));
  const net = sum(weights);
  return (
    <div class="total">
      <p>
        <strong>{showPercent(gross)}</strong> of {least ? `${showPercent(least)} to ` : "at most "}
        {showPercent(most)} used
      </p>
      <span class="bar" aria-hidden="true">
        <span class={gross > most ? "over" : "long"} style={{ width: shareOf(gross, most) }} />
      </span>
      <p class="hint">
        {net === gross
          ? `${showPercent(WHOLE - net)} in cash`
          : `Long ${showPercent((gross + net) / 2n)}, short ${showPercent((gross - net) / 2n)}`}
        {largest < most && ` · at most ${showPercent(largest)} in one asset`}
      </p>
    </div>
  );
}

export function Paste({ rules, onRead }: { rules: Rules; onRead: (weights: bigint[]) => void }) {
  const [text, setText] = useState("");
  const [notes, setNotes] = useState<string[]>([]);
  const [needsUnits, setNeedsUnits] = useState(false);
  const task = useTask();
  const read = (units?: Units) =>
    task.run(() => {
      setNeedsUnits(false);
      setNotes([]);
      try {
        const pasted = readPasted(text, rules, units);
        onRead(pasted.weights);
        setNotes(pasted.notes);
      } catch (error) {
        setNeedsUnits(error instanceof UnitsNeeded);
        throw error;
      }
    });
  return (
    <div class="paste">
      <Field
        label="Two columns: asset and weight"
        hint="Copy them from a spreadsheet. They replace all the weights below."
        placeholder={`${rules.assets[0]}\t25%`}
        rows={5}
        value={text}
        onValue={setText}
      />
      <Fault of={task} />
      {notes.length > 0 && <Notice tone="plain">{notes.join(" ")} Check the weights below.</Notice>}
      <div class="buttons">
        <Button onClick={() => read()}>Use these weights</Button>
        {needsUnits && <Button onClick={() => read("percent")}>Percents: 2 is 2%</Button>}
        {needsUnits && <Button onClick={() => read("fraction")}>Fractions: 0.5 is 50%</Button>}
      </div>
    </div>
  );
}
