import type { Judging } from "../scoring/inputs.ts";
import { presetJudging } from "../scoring/presets.ts";

/** Each way in which these gates differ from a preset's, by default from the one that they name. */
export function departures({ gates, rank, ...judging }: Judging, preset = judging.preset): string[] {
  const usual = presetJudging(preset);
  if (!usual) return ["no preset has that name"];
  const found: string[] = [];
  const gone = usual.gates.map(({ name }) => name).filter((name) => gates.every((own) => own.name !== name));
  const last = gone.pop();
  if (gone.length) found.push(`the ${gone.join(", ")} and ${last} gates are left out`);
  else if (last) found.push(`the ${last} gate is left out`);
  for (const { name, hard, settings } of gates) {
    const was = usual.gates.find((each) => each.name === name);
    if (!was) {
      found.push(`the ${name} gate is added${hard ? "" : ", as a warning only"}`);
      continue;
    }
    if (hard !== was.hard) found.push(`the ${name} gate ${hard ? "bars a row" : "only warns"}`);
    for (const [key, value] of was.settings) {
      if (settings.get(key) !== value) found.push(`${name} has ${key} ${settings.get(key)}, not ${value}`);
    }
  }
  if (rank !== usual.rank) found.push(`rows are ranked by ${rank}`);
  return found;
}
