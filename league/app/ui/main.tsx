/** Finds the league that the link names, or asks for one. */

import { render } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { Connection } from "../entrant/connection.ts";
import { Evidence } from "../entrant/evidence.ts";
import { folderIn } from "../entrant/store.ts";
import { BadInput, Corrupt, causeOf } from "../ledger/errors.ts";
import { Files, type Source, Web } from "../ledger/sources.ts";
import { SaveEvidence } from "./evidence.tsx";
import { LeagueScreen } from "./league.tsx";
import { Button, Fault, Field, FilePicker, Form, Notice, Panel, useTask } from "./parts.tsx";
import { device } from "./storage.ts";

const link = new URLSearchParams(location.hash.slice(1));
const id = link.get("id")?.toLowerCase();
const evidence = new Evidence(folderIn(device, id ?? ""));
const isHosted = location.protocol.startsWith("http");

/** The published folder to which the address of any page of a league's site belongs. */
function folderOf(address: string): URL {
  // An anchor reads an address as `URL` does, and does not throw at a bad one.
  const { origin, pathname } = Object.assign(document.createElement("a"), { href: address });
  if (!/^https?:\/\//i.test(address) || !origin.startsWith("http")) {
    throw new BadInput("That is not a web address. Give one that starts with https://.");
  }
  const page = /\/(seasons\/[^/]+\/((entries|boards)\/)?|entrants\/|log\/)?[^/]+\.html$|\/*$/;
  return new URL(pathname.replace(page, "/"), origin);
}

function filesOf(chosen: File[]): Files {
  const paths = chosen.map((file) => file.webkitRelativePath);
  const [top] = paths.filter((path) => path.endsWith("/checkpoint")).sort((a, b) => a.length - b.length);
  if (!top) throw new BadInput("That folder holds no league. Choose the one with a file named checkpoint.");
  const folder = top.slice(0, -"checkpoint".length);
  const inside = chosen.filter((file) => file.webkitRelativePath.startsWith(folder));
  return new Files(new Map(inside.map((file) => [file.webkitRelativePath.slice(folder.length), file])));
}

function App() {
  const [league, setLeague] = useState<Connection | null>(null);
  const [address, setAddress] = useState(link.get("league") ?? "");
  const [progress, setProgress] = useState(0);
  const task = useTask();
  const [crash] = useErrorBoundary();
  const named = link.get("league") ?? (isHosted ? new URL(".", location.href).href : null);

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
    const given = new URLSearchParams(new URL(address.trim()).hash.slice(1));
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
                onFiles={(files) => task.run(() => open(filesOf(files)))}
              />
            </div>
          </Form>
          <p class="hint">
            A league on another host must let other sites read it. GitHub Pages and league serve do.
          </p>
        </Panel>
      )}
    </main>
  );
}

addEventListener("hashchange", () => location.reload());
render(<App />, document.getElementById("app") ?? document.body);
