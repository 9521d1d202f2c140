import type { Connection } from "../entrant/connection.ts";
import { deadline, entriesClose, nextOpenRound } from "../protocol/calendar.ts";
import type { Season } from "../protocol/state.ts";
import { showDuration, showTime } from "../protocol/values.ts";
import { useTicking } from "./parts.tsx";

export function Deadline({ league, season, isIn }: { league: Connection; season: Season; isIn: boolean }) {
  useTicking();
  const { rules } = season;
  const now = league.now();
  const round = nextOpenRound(season, now);
  const close = entriesClose(rules);
  if (season.cancelled) return <p class="deadline">This season was cancelled.</p>;
  if (round === null && now >= close) return <p class="deadline">Every round has closed.</p>;
  const time = round === null ? close : deadline(rules, round);
  const own = showTime(time);
  const utc = showTime(time, "UTC");
  return (
    <div class={`deadline ${time - now < 900 ? "near" : ""}`}>
      <p class="kicker">
        {round === null ? "Entries close" : `Round ${round} of ${rules.rounds.length} closes`}
      </p>
      <p class="when">
        <strong>{own}</strong> <span>in {showDuration(time - now)}</span>
      </p>
      <p class="hint">
        {own !== utc && `${utc}. `}
        {!isIn &&
          now < close &&
          (close === time
            ? "Entries close then too."
            : `You can also start later: entries close on ${showTime(close)}.`)}
        {league.snapshot.state.league.rehearsal &&
          ` A rehearsal’s clock is set by hand. It stands at ${showTime(now)}.`}
      </p>
    </div>
  );
}
