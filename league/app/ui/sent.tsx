/** What became of each parcel. Only a checked receipt makes this say "in". */

import { useEffect, useRef } from "preact/hooks";
import type { Connection } from "../entrant/connection.ts";
import type { Fate } from "../entrant/outbox.ts";
import type { Player } from "../entrant/player.ts";
import { Corrupt } from "../ledger/errors.ts";
import { deadline, entriesClose, lastChance } from "../protocol/calendar.ts";
import { showTime } from "../protocol/values.ts";
import { saveReceipt } from "./evidence.tsx";
import { awaitsFirstDecision, parcelName, saveParcel } from "./parcel-file.ts";
import { Button, Linked } from "./parts.tsx";
import type { Session } from "./session.ts";
import { bodyOf, describeAll } from "./words.ts";

const LOOKS: Record<Fate["status"], [tone: string, label: string]> = {
  in: ["good", "In"],
  promised: ["warn", "Promised"],
  dropped: ["bad", "Dropped"],
  waiting: ["warn", "Not in yet"],
  refused: ["bad", "Refused"],
  expired: ["bad", "Not in"],
};

export function Sent({ session, player, season }: { session: Session; player: Player; season?: string }) {
  const { latest } = session;
  const focused = useRef<HTMLLIElement>(null);
  useEffect(() => focused.current?.focus(), [latest.count]);
  // Another season's parcel is shown only while it needs her, so that its fate is not taken for this season's.
  const here = player.fates.filter((fate) => [undefined, season].includes(aboutOf(fate).season));
  const isShown = (fate: Fate) => {
    if (fate.status === "in") return fate === here.at(-1) || (fate.id === latest.id && here.includes(fate));
    return !fate.isReplaced && (fate.isPending || fate.receipt || here.includes(fate));
  };
  return (
    <ul class="sent" aria-label="What you have sent" aria-live="polite">
      {player.fates
        .filter(isShown)
        .reverse()
        .map((fate) => (
          <li
            key={fate.id}
            class={`notice ${LOOKS[fate.status][0]}`}
            tabIndex={-1}
            ref={fate.id === latest.id ? focused : undefined}
          >
            <Parcel player={player} fate={fate} />
          </li>
        ))}
    </ul>
  );
}

function Parcel({ player, fate }: { player: Player; fate: Fate }) {
  const { league, outbox } = player;
  const { receipt, status, id, saved, isPending } = fate;
  const [tone, label] = LOOKS[status];
  const { season, entry } = aboutOf(fate);
  const isOneOfSeveral = (player.entrant?.entries.length ?? 0) > 1;
  return (
    <>
      <p>
        <span class={`tag ${tone}`}>{label}</span>{" "}
        <strong>{describeAll(fate.parcel.statements.map((each) => each.statement))}</strong>
        {entry && isOneOfSeveral && ` (${entry} in ${season})`}
      </p>
      {status !== "waiting" && <p>{outcome(league, fate)}</p>}
      {fate.refusal && <p class="hint">The operator’s words: {fate.refusal}</p>}
      {isPending && !(receipt && league.server) && (
        <p>
          <Waiting player={player} fate={fate} />
        </p>
      )}
      <div class="buttons">
        {receipt && <Button onClick={() => saveReceipt(league.id, receipt)}>Save the receipt</Button>}
        {isPending && (!league.server || player.failures.has(id)) && (
          <Button
            kind={saved || league.server || awaitsFirstDecision(fate) ? undefined : "main"}
            onClick={() => saveParcel(player, fate)}
          >
            {saved ? "Save the parcel again" : "Save the parcel"}
          </Button>
        )}
        {!isPending && status !== "in" && <Button onClick={() => outbox.remove(id)}>Dismiss</Button>}
      </div>
    </>
  );
}

/** The season and the entry of its last statement. A new key has neither. */
function aboutOf({ parcel }: Fate): { season?: string; entry?: string } {
  return parcel.statements.map(({ statement }) => bodyOf(statement)).at(-1) ?? {};
}

function outcome(league: Connection, { status, receipt, reason }: Fate): string {
  switch (status) {
    case "in":
      return `It is record ${receipt?.index} of the log. The receipt, which the operator signed, has been checked.`;
    case "promised":
      return `The operator signed a receipt for record ${receipt?.index}, but the published log does not show it. Save the receipt: if the record never appears, it is your proof.`;
    case "dropped":
      return `The operator signed a receipt for record ${receipt?.index}, and the log no longer has it. Save the receipt: it proves that the log was rewritten.`;
    case "refused":
      return reason ?? "The operator turned it down.";
    default:
      return `${reason} The log did not have this on ${showTime(league.readAt)}. If the operator took it in time, this will change to “In”.`;
  }
}

function Waiting({ player, fate }: { player: Player; fate: Fate }) {
  const { league } = player;
  const failure = player.failures.get(fate.id);
  const by = dueBy(player, fate);
  const isReveal = fate.parcel.statements.every(({ statement }) => statement.kind === "decision-revealed");
  const limit = by === null ? "" : ` before ${showTime(by)}`;
  const counts = isReveal
    ? `Until it is accepted, boards leave you unranked. See to it${limit}, or you may be disqualified.`
    : `It counts only once it is accepted${limit}.`;
  if (league.server && !failure) return <>Sending…</>;
  if (failure) {
    const cause =
      failure instanceof Corrupt
        ? `The server’s answer cannot be believed: ${failure.message}.`
        : failure.message;
    return (
      <>
        {cause} There is no receipt, so it may or may not be recorded. {counts} It is kept on this device, and
        this page keeps trying while it is open.
      </>
    );
  }
  const where = league.about.parcels || league.about.contact;
  return (
    <>
      {awaitsFirstDecision(fate) &&
        "Seal your first decision below, and one parcel will carry both. Or save this one now. "}
      {fate.saved ? (
        <>
          Send <code>{parcelName(player, fate)}</code>, from your downloads, to the operator.{" "}
        </>
      ) : (
        awaitsFirstDecision(fate) || "Save this parcel, and send it to the operator. "
      )}
      {counts}
      <span class="where">
        {where ? (
          <>
            From the operator: <Linked text={where} />
          </>
        ) : (
          "The operator has not said where parcels go, so ask."
        )}
      </span>
    </>
  );
}

/** The time before which the operator must take a parcel, if there is one yet. */
function dueBy({ league: { snapshot } }: Player, { parcel }: Fate): number | null {
  const times = parcel.statements.map(({ statement }) => {
    const { kind } = statement;
    const body = bodyOf(statement);
    const season = snapshot.state.get("season", body.season);
    if (!season || kind === "strategy-revealed") return Infinity;
    if (kind === "decision-revealed") return lastChance(season);
    if (kind !== "strategy-committed" && season.rules.rounds.length)
      return deadline(season.rules, body.round);
    const isPast =
      snapshot.state.get("entry", body.season, body.entry) || entriesClose(season.rules) <= snapshot.log.time;
    return kind === "strategy-committed" && isPast ? Infinity : entriesClose(season.rules);
  });
  return Number.isFinite(Math.min(...times)) ? Math.min(...times) : null;
}
