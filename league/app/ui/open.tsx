/** Finds the league that the link names, or asks for one. */

import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { Connection } from "../entrant/connection.ts";
import { Evidence } from "../entrant/evidence.ts";
import { folderIn } from "../entrant/store.ts";
import { BadInput, Corrupt, causeOf } from "../ledger/errors.ts";
import { Files, type Source, Web } from "../ledger/sources.ts";
import { SaveEvidence } from "./evidence.tsx";
import { LeagueScreen } from "./league.tsx";
import { Button, Fault, Field, FilePicker, Form, Notice, Panel, useTask } from "./parts.tsx";
import { folderOf, link, namedLeague, paramsOf, publishedIn, verifyLink } from "./places.ts";
import { device } from "./storage.ts";

export function OpenScreen() {
  const id = link.get("id")?.toLowerCase();
  const evidence = new Evidence(folderIn(device, id ?? ""));
  const [league, setLeague] = useState<Connection | null>(null);
  const [address, setAddress] = useState(link.get("league") ?? "");
  const [progress, setProgress] = useState(0);
  const task = useTask();
  const [crash] = useErrorBoundary();
  const named = namedLeague();

  const open = async (source: Source) => {
    if (id !== undefined && !/^[0-9a-f]{64}$/.test(id)) {
      throw new BadInput("The league’s id in this link is cut short or damaged. Copy the whole link again.");
    }
    try {
      const opened = await Connection.open(source, device, id, (done, total) => setProgress(done / total));
      // A bookmark then leads to this league, and to no other that takes its address.
      history.replaceState(null, "", `#${new URLSearchParams([...new Map(link).set("id", opened.id)])}`);
      setLeague(opened);
    } catch (error) {
      throw error instanceof Corrupt
        ? new Corrupt(`This league cannot be believed: ${error.message}.`)
        : error;
    }
  };
  const openNamed = () => task.run(() => named && open(new Web(folderOf(named))));
  const follow = () => {
    const folder = folderOf(address.trim()).href;
    const given = paramsOf(address.trim());
    const hash = `#${new URLSearchParams([...new Map([["league", folder], ...given])])}`;
    if (hash === location.hash) location.reload();
    else location.hash = hash;
  };
  useEffect(() => void openNamed(), []);

  if (league && !crash)
    return <LeagueScreen league={league} season={link.get("season")} isPinned={link.has("id")} />;
  return (
    <main>
      <h1>forward-league</h1>
      {crash ? (
        <Notice tone="bad">{causeOf(crash)} Reload the page. Your key files are not affected.</Notice>
      ) : named && !task.fault ? (
        <p role="status">
          Reading the league’s log… <progress value={progress} aria-label="Records read" />
        </p>
      ) : (
        <Panel title="Open a league">
          <Fault of={task} />
          {task.fault && id && <SaveEvidence league={id} evidence={evidence} receipts={evidence.receipts} />}
          {named && (
            <p>
              <Button onClick={openNamed}>Try again</Button>
            </p>
          )}
          <Form task={task} onSubmit={follow}>
            <Field
              label="The league’s link"
              placeholder="https://…#id=…"
              value={address}
              onValue={setAddress}
            />
            <div class="buttons">
              <Button kind="main">Open</Button>
              <FilePicker
                folder
                label="Choose a published folder"
                onFiles={(files) => task.run(() => open(new Files(publishedIn(files).files)))}
              />
            </div>
          </Form>
          <p class="hint">
            A league on another host must let other sites read it. GitHub Pages and league serve do.
          </p>
          <p>
            To check its boards in place of playing,{" "}
            <a href={verifyLink({ league: named, seen: id })}>verify a league</a>.
          </p>
        </Panel>
      )}
    </main>
  );
}
