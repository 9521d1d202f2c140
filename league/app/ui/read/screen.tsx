/** The screen to which a large league's short pages lead. It reads a few records, and is no verification. */

import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { toHex } from "../../ledger/bytes.ts";
import { Corrupt, causeOf } from "../../ledger/errors.ts";
import { Files, Web } from "../../ledger/sources.ts";
import { counted } from "../../protocol/values.ts";
import { Button, FilePicker, Notice } from "../parts.tsx";
import { folderOf, link, namedLeague, paramsOf, publishedIn, verifyLink } from "../places.ts";
import { type Opened, openExcerpt, type Part, readPart } from "./load.ts";
import { Page, Records, Rounds, Standings } from "./views.tsx";

type Shown = { opened: Opened; part: Part };

/** Whether the address names another part of the open league, whose tiles need not be read again. */
export function readsOn(): boolean {
  const asked = paramsOf(location.href);
  return (
    link.has("read") && asked.has("read") && ["league", "id"].every((key) => asked.get(key) === link.get(key))
  );
}

async function open(files?: File[]): Promise<Opened> {
  const source = files ? new Files(publishedIn(files).files) : new Web(folderOf(namedLeague()));
  return openExcerpt(source, link.get("id"));
}

export function ReadScreen() {
  const [opening, setOpening] = useState(() => (namedLeague() ? open() : null));
  const [asked, setAsked] = useState(link);
  const [shown, setShown] = useState<Shown | { fault: unknown } | null>(null);
  const [crash] = useErrorBoundary();
  useEffect(() => addEventListener("hashchange", () => setAsked(paramsOf(location.href))), []);
  useEffect(() => {
    let isLatest = true;
    opening
      ?.then(async (opened) => ({ opened, part: await readPart(opened, asked) }))
      .catch((fault) => ({ fault }))
      .then((found) => isLatest && setShown(found));
    return () => {
      isLatest = false;
    };
  }, [opening, asked]);

  if (shown && "part" in shown && !crash) return <Reading {...shown} />;
  const fault = crash ?? (shown && "fault" in shown && shown.fault);
  return (
    <main>
      <h1>forward-league</h1>
      {fault ? (
        <>
          <Notice tone="bad">
            {fault instanceof Corrupt ? `This league cannot be believed: ${fault.message}.` : causeOf(fault)}
          </Notice>
          <Button onClick={() => location.reload()}>Try again</Button>
        </>
      ) : opening ? (
        <p role="status">Reading the records…</p>
      ) : (
        <>
          <p>A page on your disk cannot read the folder that it is in, until you choose that folder.</p>
          <FilePicker folder label="Choose a published folder" onFiles={(files) => setOpening(open(files))} />
        </>
      )}
    </main>
  );
}

function Reading({ opened, part }: Shown) {
  const { league, log, isSigned } = opened;
  const verifier = verifyLink({
    league: namedLeague(),
    id: link.get("id") ?? undefined,
    season: "rules" in part ? part.rules.name : undefined,
    entry: "entry" in part ? part.entry : undefined,
    board: "board" in part ? `${part.record.index}` : undefined,
  });
  return (
    <>
      <header class="top">
        <Page opened={opened} path="index.html">
          {league.origin}
        </Page>
        <nav>
          <a href={verifier}>Verify</a>
        </nav>
      </header>
      <main class="reading">
        {link.has("league") && log.source instanceof Web && (
          <Notice tone="warn">
            These records come from <code>{log.source.url.href}</code>, because the link says so. Any league
            can take another’s name, so compare the id below with one that you got elsewhere.
          </Notice>
        )}
        {!isSigned && (
          <Notice tone="warn">
            The checkpoint’s signature was not checked, since it is not by the league’s first key. The
            operator may have replaced that key, or the host may have made these records up.{" "}
            <a href={verifier}>Verify</a> tells which.
          </Notice>
        )}
        {"records" in part && <Records opened={opened} {...part} />}
        {"turns" in part && <Rounds opened={opened} {...part} />}
        {"board" in part && <Standings opened={opened} {...part} />}
      </main>
      <footer>
        <p>
          <strong>Checked:</strong>{" "}
          {!isSigned && "only that the host’s files agree with each other. By them, "}
          {"records" in part ? "these records" : "the records and blobs that were read"} are under a
          checkpoint of {counted(log.checkpoint.size, "record")}
          {isSigned && ", which the league’s first key signed"}. Its first record gives the id{" "}
          <code>{toHex(league.id)}</code>
          {link.has("id") && ", as your link does"}.
        </p>
        <p>
          <strong>Not checked:</strong>{" "}
          {isSigned ? "whether that key is still in force" : "who signed the checkpoint"}, who signed each
          record, and whether the rules allowed it.
          {"board" in part && " No figure was recomputed."}
          {league.rehearsal && " This league is a rehearsal: its times were set by hand, and prove nothing."}{" "}
          <a href={verifier}>Verify</a> reads the whole log.
        </p>
      </footer>
    </>
  );
}
