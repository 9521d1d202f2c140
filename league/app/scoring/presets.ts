/** The presets of both scorers, as data over one set of gates. */

import type { GateRule, Judging, Terms } from "./inputs.ts";
import { defaults, type GateName } from "./settings.ts";

export { checkJudging } from "./settings.ts";

function gate(name: GateName, changes: Record<string, string> = {}, hard = true): GateRule {
  return { name, hard, settings: new Map([...defaults(name), ...Object.entries(changes)]) };
}

function preset(gates: (GateName | GateRule)[], rank = "dsr_z", gaps: Terms["gaps"] = "wait") {
  const rules = gates.map((each) => (typeof each === "string" ? gate(each) : each));
  return { gates: [...rules, gate("process"), gate("mandate")], rank, gaps };
}

const STANDARD: GateName[] = ["sample", "deflation", "sizing", "reliability", "significance", "exposure"];

const PRESETS = new Map(
  Object.entries({
    standard: preset(STANDARD),
    m6: preset(STANDARD, "m6_rank", "carry"),
    sharpebench: preset(
      [
        gate("deflation", { min_trials: "50", spread: "votes", min_spread: "0.5", robust: "false" }),
        gate("reliability", { windows: "1", min_psr: "0.9" }),
        "significance",
      ],
      "dsr",
    ),
    falsify: preset([
      "sample",
      "folds",
      "interval",
      "control",
      "deflation",
      gate("pbo", {}, false),
      gate("incumbent", {}, false),
    ]),
    "alpha-gate": preset([
      gate("sample", { min_bars: "2", min_exposed: "0", min_effective: "0" }),
      gate("deflation", { min_dsr: "0.9", spread: "trials", robust: "false" }),
      "growth",
      "tail",
      "activity",
    ]),
    calibrated: preset([
      "sample",
      "skill",
      "sizing",
      "reliability",
      "significance",
      gate("exposure", { min_t: "1.645", deflate: "corrected" }),
    ]),
  }),
);

export const PRESET_NAMES = [...PRESETS.keys()];

/** By scorer, the preset of a season that names none. */
export const DEFAULT_PRESET = { 1: "standard", 2: "calibrated" } as const;

/** A preset's gates and rank key, unmodified. */
export function presetJudging(name: string): Judging | undefined {
  const found = PRESETS.get(name);
  return found && { preset: name, gates: [...found.gates], rank: found.rank };
}

/** Those of a preset's season defaults that a reader holds a season to. */
export function presetTerms(name: string): Pick<Terms, "benchmark" | "gaps"> | undefined {
  const found = PRESETS.get(name);
  return found && { benchmark: "equal", gaps: found.gaps };
}
