/** Whatever is wrong with the league, the connection or this device. */

import { Corrupt } from "../ledger/errors.ts";
import { counted, showDuration, showTime } from "../protocol/values.ts";
import { Button, Fault, Notice, saveFile } from "./parts.tsx";
import type { Session } from "./session.ts";
import { device } from "./storage.ts";

const CLOCK_SLACK_SECONDS = 30;

export function Doubts({ session }: { session: Session }) {
  const { league, player } = session;
  const { fault, conflict } = league;
  const gap = league.clockGap();
  const early = player?.heldBack[0];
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
        <Notice tone={conflict.kind === "fork" ? "bad" : "warn"}>
          <p>
            {conflict.kind === "fork"
              ? "The operator has rewritten the log. This device holds a signed checkpoint that the log now contradicts."
              : `The operator has signed ${counted(conflict.held.size, "record")}, and the host shows only ` +
                `${league.snapshot.log.size.toLocaleString("en-GB")}. It may be a few minutes behind. If this lasts, records were dropped.`}{" "}
            Anyone can check that from the saved checkpoint, with <code>league verify --since</code>.
          </p>
          <Button
            onClick={() =>
              saveFile(`${league.id.slice(0, 8)}-${conflict.held.size}.checkpoint`, conflict.held.note)
            }
          >
            Save the checkpoint
          </Button>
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
      {early?.secretUntil && (
        <Notice tone="warn">
          Your reveal of round {early.round} is held back. One clock says that it is due, but another says
          that the round is open until {showTime(early.secretUntil)}. If this device’s clock is wrong, set it
          right.
        </Notice>
      )}
      {player && device.isFailing && (
        <Notice tone="warn">
          This browser is not keeping data for this page. After you close it, you will need your key file
          again, and any parcel that still waits will be forgotten.
        </Notice>
      )}
    </>
  );
}
