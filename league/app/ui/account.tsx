/** An entrant's receipts and keys. */

import { useState } from "preact/hooks";
import { awaitsRotation } from "../entrant/identity.ts";
import { fileName, formatKeyFile } from "../entrant/keys.ts";
import type { Player } from "../entrant/player.ts";
import { showTime } from "../protocol/values.ts";
import { saveReceiptFor } from "./evidence.tsx";
import { type KeyStep, OpenKey } from "./keys.tsx";
import { Button, Confirm, Notice, saveFile } from "./parts.tsx";
import type { Session } from "./session.ts";
import { bodyOf, describe } from "./words.ts";

const RECEIPTS_SHOWN = 20;

export function Account({
  session,
  player,
  onStep,
}: {
  session: Session;
  player: Player;
  onStep: (step: KeyStep) => void;
}) {
  const { league, keys, entrant, records } = player;
  const [count, setCount] = useState(RECEIPTS_SHOWN);
  const isWaiting = player.fates.some(({ status }) => status !== "in");
  return (
    <>
      {entrant && awaitsRotation(entrant, keys) && (
        <Notice tone="warn">
          The league has not taken this new key, so your old one still works. To finish replacing it, open
          your newest next key below.
        </Notice>
      )}
      {records.length > 0 && (
        <details>
          <summary>Your receipts</summary>
          <p>
            A receipt proves that the operator’s log held your record. If the log is ever rewritten, a saved
            receipt shows it.
          </p>
          <ol class="rounds">
            {records.slice(0, count).map((index) => {
              const { statement, time } = league.snapshot.log.record(index);
              const { season } = bodyOf(statement);
              return (
                <li key={index}>
                  <p>
                    <span>{describe(statement)}</span>
                    <Button
                      kind="link"
                      label={`Save the receipt for record ${index}`}
                      onClick={() => saveReceiptFor(league, index)}
                    >
                      Save
                    </Button>
                  </p>
                  <p class="hint">
                    {[`Record ${index}`, season, showTime(time)].filter(Boolean).join(" · ")}
                  </p>
                </li>
              );
            })}
          </ol>
          {records.length > count && (
            <Button onClick={() => setCount(count + 100)}>Show earlier receipts</Button>
          )}
        </details>
      )}
      <details>
        <summary>Keys and signing out</summary>
        <p>
          To replace a lost or stolen key, open your next key. Your key files also work with the command line.
        </p>
        <OpenKey session={session} onStep={onStep} />
        {!session.isLocked && (
          <p>
            <Button onClick={async () => saveFile(fileName(keys), await formatKeyFile(keys))}>
              Save my key again
            </Button>
          </p>
        )}
        <p>On a shared computer, sign out, and delete your key files from its downloads.</p>
        <Confirm ask="Sign out" yes="Yes, forget me on this device" onYes={() => session.signOut()}>
          This browser will forget your key, your strategy’s text and any weights that are not sealed. You
          will need your key file to come back.{isWaiting && " It will also forget what is not in yet."}
        </Confirm>
      </details>
    </>
  );
}
