/** Cautions, under the site's own labels. */

import type { Caution } from "../../verifier/verification.ts";
import { Some, Text } from "./lists.tsx";

const LABELS: Record<string, string> = {
  "stale-board": "out of date",
  overdue: "out of date",
  "flattering-rules": "custom rules",
  "other-trials": "other trials",
  "broken-chain": "broken chain",
  "side-data": "side data",
};

export function labelOf({ code }: Caution): string {
  return LABELS[code] ?? code;
}

export function Tags({ of }: { of: string[] }) {
  return (
    <>
      {[...new Set(of)].map((label) => (
        <>
          {" "}
          <span class="tag warn">{label}</span>
        </>
      ))}
    </>
  );
}

/** One of each kind comes first, so that a great many rulings cannot bury another kind. */
export function CautionList({ of, tone }: { of: Caution[]; tone: "warn" | "bad" }) {
  const firsts = new Set(new Map(of.toReversed().map((each) => [each.code, each])).values());
  const ordered = [...of.filter((each) => firsts.has(each)), ...of.filter((each) => !firsts.has(each))];
  return (
    <Some
      of={ordered}
      first={Math.max(firsts.size, 10)}
      name={tone === "warn" ? "cautions" : "contradictions"}
    >
      {(shown) => (
        <ul class={`notice ${tone} cautions`}>
          {shown.map((each, at) => (
            <li key={at}>
              <span class={`tag ${tone}`}>{labelOf(each)}</span> {each.season && <b>{each.season}</b>}
              <p>
                <Text of={each.says} />
              </p>
            </li>
          ))}
        </ul>
      )}
    </Some>
  );
}
