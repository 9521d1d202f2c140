/** What is seldom done to an entry: revealing its strategy, and withdrawing it. */

import { useState } from "preact/hooks";
import { MAX_STRATEGY_BYTES, revealStrategy, STRATEGY_FILE, withdraw } from "../entrant/actions.ts";
import { utf8 } from "../ledger/bytes.ts";
import { firstChangeableRound } from "../protocol/calendar.ts";
import { nameOf } from "../protocol/state.ts";
import { strategyPlace } from "./enter.tsx";
import { Button, Confirm, Fault, FilePicker, readFile, saveFile, useTask } from "./parts.tsx";
import type { EntryProps } from "./session.ts";

export function EntryOptions(props: EntryProps) {
  const { session, player, season, entry } = props;
  const round = firstChangeableRound(season, player.league.now());
  return (
    <>
      <Strategy {...props} />
      {round && !entry.withdrawn && (
        <details>
          <summary>Withdraw</summary>
          <Confirm
            ask={`Withdraw ${entry.name}`}
            yes={`Yes, withdraw from round ${round}`}
            onYes={() => session.act(withdraw(nameOf(entry), round))}
          >
            From round {round} on, {entry.name} will hold nothing and take no decisions. It stays on the
            board, and can never be eligible. This cannot be undone.
          </Confirm>
        </details>
      )}
    </>
  );
}

function Strategy({ session, player, entry }: EntryProps) {
  const text = player.store.get(strategyPlace(nameOf(entry)));
  const task = useTask();
  const [chosen, setChosen] = useState<{ name: string; content: Uint8Array } | null>(null);
  const file = chosen ?? (text === null ? null : { name: STRATEGY_FILE, content: utf8(text) });
  const isCode = entry.decides === "code";
  const { size } = player.league.snapshot.log;
  // It starts open for a new entry, whose text this browser alone has, and for code that is still to be revealed.
  const [isUnfolded] = useState(
    entry.revealed === null && (isCode || (text !== null && !entry.decided.length)) ? true : undefined,
  );
  const open = async (picked: File) =>
    setChosen({ name: picked.name, content: await readFile(picked, MAX_STRATEGY_BYTES) });
  return (
    <details open={isUnfolded}>
      <summary>Your strategy</summary>
      {text !== null && <blockquote>{text}</blockquote>}
      {entry.revealed !== null ? (
        <p>
          {entry.revealed < size ? `Record ${entry.revealed} made it public.` : "Its reveal is not in yet."}
        </p>
      ) : (
        <>
          <p>
            {isCode
              ? "This entry is code. The league runs it only once you reveal it, and disqualifies it if you never do. A folder of code needs the command line."
              : "Revealing it is optional, and needs the very text that you entered."}{" "}
            {text === null ? "This device does not have it." : "Only this browser has it, so keep a copy."}
          </p>
          <div class="buttons">
            {text !== null && (
              <Button onClick={() => saveFile(`${entry.name}-${STRATEGY_FILE}`, text)}>Save a copy</Button>
            )}
            <FilePicker label="Open a saved strategy" onFiles={([picked]) => task.run(() => open(picked))} />
          </div>
          <Fault of={task} />
          {file && (
            <Confirm
              ask={`Reveal ${chosen?.name ?? "my strategy"}`}
              yes="Yes, publish it"
              onYes={() => session.act(revealStrategy(nameOf(entry), file.name, file.content))}
            >
              Everyone will be able to read it, for ever.
            </Confirm>
          )}
        </>
      )}
    </details>
  );
}
