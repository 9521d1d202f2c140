/** Whatever is wrong with the league, the connection or this device. */

import { ownTime } from "../entrant/connection.ts";
import { checkpointOf } from "../entrant/evidence.ts";
import type { Player } from "../entrant/player.ts";
import { Corrupt } from "../ledger/errors.ts";
import { counted, showCount, showDuration, showTime } from "../protocol/values.ts";
import { SaveEvidence } from "./evidence.tsx";
import { Confirm, Fault, Notice } from "./parts.tsx";
import type { Session } from "./session.ts";
import { device } from "./storage.ts";
import { showRounds } from "./words.ts";

const CLOCK_SLACK_SECONDS = 30;

export function Doubts({ session }: { session: Session }) {
  const { league, player } = session;
  const { fault, conflict, evidence } = league;
  const { log } = league.snapshot;
  const gap = league.clockGap();
  return (
    <>
      <Fault of={session} />
      {fault && (
        <Notice tone={fault instanceof Corrupt ? "bad" : "warn"}>
          {fault instanceof Corrupt
            ? `The league’s latest files cannot be believed: ${fault.message}.`
            : fault.message}{" "}
          This page shows the log as it was on {showTime(league.readAt)}.
        </Notice>
      )}
      {conflict && (
        <Notice tone={conflict === "fork" ? "bad" : "warn"}>
          <p>
            {conflict === "fork"
              ? "The operator has rewritten the log."
              : `The operator has signed ${counted(evidence.checkpoint?.size ?? 0, "record")}, and the host shows only ` +
                `${showCount(log.size)}. It may be a few minutes behind. If this lasts, records were dropped.`}
          </p>
          <SaveEvidence
            league={league.id}
            evidence={evidence}
            receipts={evidence.receipts.filter((each) => !log.extends(checkpointOf(each)))}
          />
        </Notice>
      )}
      {player?.forgery && (
        <Notice tone="bad">
          The log holds a record in your name that you never signed: {player.forgery}. This league will not
          verify.
        </Notice>
      )}
      {Math.abs(gap) > CLOCK_SLACK_SECONDS && (
        <Notice tone="warn">
          This device’s clock is {showDuration(Math.abs(gap))} {gap > 0 ? "ahead of" : "behind"} the league’s.
          This page goes by the league’s clock, which decides what is late.
        </Notice>
      )}
      {player && <HeldBack session={session} player={player} />}
      {player && device.isFailing && (
        <Notice tone="warn">
          This browser is not keeping data for this page. After you close it, you will need your key file
          again, and any parcel that still waits will be forgotten.
        </Notice>
      )}
    </>
  );
}

function HeldBack({ session, player }: { session: Session; player: Player }) {
  const { league } = session;
  // One that is held only by a few seconds between the clocks will go by itself.
  const held = player.heldBack.filter(
    ({ secretUntil }) => league.conflict || secretUntil > league.earliestNow() + CLOCK_SLACK_SECONDS,
  );
  if (!held.length) return null;
  const closed = held.filter(({ deadline }) => deadline <= ownTime());
  const until = showTime(Math.max(...held.map(({ secretUntil }) => secretUntil)));
  const reveal = () => {
    player.reveal(closed);
    return session.sync();
  };
  return (
    <Notice tone="warn">
      <p>
        Your reveal of {showRounds(held.map(({ round }) => round))} is held back.{" "}
        {league.conflict
          ? "The log says that it is due, but that log is not the one that this device saw before."
          : `It was to stay secret until ${until}, and nothing shows for sure that this time has come. If this device’s clock is wrong, set it right.`}
      </p>
      {closed.length > 0 && (
        <Confirm ask="Reveal all the same" yes="Yes, reveal" onYes={reveal}>
          Do this only if you know that the round has ended. The operator will see your weights, and that
          cannot be undone.
        </Confirm>
      )}
    </Notice>
  );
}
