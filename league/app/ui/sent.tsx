/** What became of each parcel. Only a checked receipt makes this say "in". */

import { useEffect, useRef } from "preact/hooks";
import type { Connection } from "../entrant/connection.ts";
import type { Fate } from "../entrant/outbox.ts";
import { formatParcelFile } from "../entrant/parcel.ts";
import type { Player } from "../entrant/player.ts";
import { Corrupt } from "../ledger/errors.ts";
import { deadline, entriesClose, graceEnds } from "../protocol/calendar.ts";
import { showTime } from "../protocol/values.ts";
import { Button, Linked, saveFile } from "./parts.tsx";
import type { Session } from "./session.ts";
import { bodyOf, describeAll } from "./words.ts";

const LOOKS: Record<Fate["status"], [tone: string, label: string]> = {
  in: ["good", "In"],
  promised: ["warn", "Promised"],
  dropped: ["bad", "Dropped"],
  waiting: ["warn", "Not in yet"],
  refused: ["bad", "Refused"],
  void: ["bad", "Not in"],
};

function parcelName({ entrant, keys }: Player, { id }: Fate): string {
  return `${entrant?.name ?? keys.name}-${id}.parcel`;
}

export function saveParcel(player: Player, fate: Fate): void {
  saveFile(parcelName(player, fate), formatParcelFile(fate.parcel));
  player.outbox.update(fate.id, { saved: true });
  player.review();
}

export function saveReceipt(
  league: Connection,
  index: number,
  text = league.snapshot.log.receipt(index),
): void {
  saveFile(`${league.id.slice(0, 8)}-${index}.tlog-proof`, text);
}

export function Sent({ session, player }: { session: Session; player: Player }) {
  const { latest } = session;
  const focused = useRef<HTMLLIElement>(null);
  useEffect(() => focused.current?.focus(), [latest.count]);
  const isShown = (fate: Fate, at: number) =>
    fate.status === "in" ? at === player.fates.length - 1 || fate.id === latest.id : !fate.isCarried;
  const shown = player.fates.filter(isShown).reverse();
  return (
    <ul class="sent" aria-label="What you have sent" aria-live="polite">
      {shown.map((fate) => {
        const [tone, label] = LOOKS[fate.status];
        const { receipt, status, id } = fate;
        const remove = () => {
          player.outbox.remove(id);
          player.review();
        };
        return (
          <li key={id} class={`notice ${tone}`} tabIndex={-1} ref={id === latest.id ? focused : undefined}>
            <p>
              <span class={`tag ${tone}`}>{label}</span>{" "}
              <strong>{describeAll(fate.parcel.statements.map((each) => each.statement))}</strong>
            </p>
            <p>
              {status === "waiting" ? <Waiting player={player} fate={fate} /> : outcome(player.league, fate)}
            </p>
            <div class="buttons">
              {receipt && (
                <Button onClick={() => saveReceipt(player.league, receipt.index, receipt.text)}>
                  Save the receipt
                </Button>
              )}
              {status === "waiting" && (!player.league.server || player.failures.has(id)) && (
                <Button
                  kind={fate.saved || player.league.server || isEntry(fate) ? undefined : "main"}
                  onClick={() => saveParcel(player, fate)}
                >
                  {fate.saved ? "Save the parcel again" : "Save the parcel"}
                </Button>
              )}
              {(status === "refused" || status === "void") && <Button onClick={remove}>Dismiss</Button>}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

/** An entry alone, which can wait for its first decision. */
function isEntry({ parcel, saved }: Fate): boolean {
  return !saved && parcel.statements.at(-1)?.statement.kind === "strategy-committed";
}

function outcome(league: Connection, { status, receipt, reason }: Fate): string {
  switch (status) {
    case "in":
      return `It is record ${receipt?.index} of the log. The receipt, which the operator signed, has been checked.`;
    case "promised":
      return `The operator signed a receipt for record ${receipt?.index}, but the published log does not show it. Save the receipt: if the record never appears, it is your proof.`;
    case "dropped":
      return `The operator signed a receipt for record ${receipt?.index}, and the log now has another record there. Save the receipt: it proves that the log was rewritten.`;
    case "refused":
      return `The operator’s reason: “${reason}”`;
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
    ? `You are disqualified unless it is accepted${limit || " by the end of the season"}.`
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
      {isEntry(fate) &&
        "Seal your first decision below, and one parcel will carry both. Or save this one now. "}
      {fate.saved ? (
        <>
          Send <code>{parcelName(player, fate)}</code>, from your downloads, to the operator.{" "}
        </>
      ) : (
        isEntry(fate) || "Save this parcel, and send it to the operator. "
      )}
      {counts}
      <span class="where">
        {where ? (
          <>
            Where to send it: <Linked text={where} />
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
    if (kind === "decision-revealed") return graceEnds(season) ?? Infinity;
    if (kind !== "strategy-committed" && season.rules.rounds.length)
      return deadline(season.rules, body.round);
    const isPast =
      snapshot.state.get("entry", body.season, body.entry) || entriesClose(season.rules) <= snapshot.time;
    return kind === "strategy-committed" && isPast ? Infinity : entriesClose(season.rules);
  });
  return Number.isFinite(Math.min(...times)) ? Math.min(...times) : null;
}
