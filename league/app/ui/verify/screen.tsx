/** The verifier's screen. It needs no key, and keeps no file or policy. */

import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { causeOf } from "../../ledger/errors.ts";
import { showCount } from "../../protocol/values.ts";
import type { Progress } from "../../verifier/verification.ts";
import { Button, Notice, Panel, useTask } from "../parts.tsx";
import { link, namedLeague, verifyLink } from "../places.ts";
import { type Given, jobOf, VerifyForm } from "./form.tsx";
import { Text } from "./lists.tsx";
import { Findings, Headline } from "./result.tsx";
import { type Job, type News, startJob } from "./worker.ts";

/** From this many records, a phone may run out of memory. */
const LARGE = 50_000;
const ABOUT_LEAGUE = ["seen", "season", "entry", "board"];

export function VerifyScreen() {
  const [given, setGiven] = useState<Given>({
    address: namedLeague(),
    folder: null,
    id: link.get("id") ?? "",
    policy: "",
    files: [],
  });
  const [run, setRun] = useState<{ job: Job; news: News } | null>(null);
  const stop = useRef(() => {});
  const task = useTask();
  const [crash] = useErrorBoundary();
  const start = (wanted: Given) => {
    setRun(null);
    // What the link said of its own league is not about another. A link from a disk names none.
    if (namedLeague() && wanted.address !== namedLeague()) {
      for (const key of ABOUT_LEAGUE) link.delete(key);
    }
    const job = jobOf(wanted);
    // A reload, or a link that is passed on, must be about this league and no other.
    const kept = Object.fromEntries([...link].filter(([key]) => ABOUT_LEAGUE.includes(key)));
    history.replaceState(
      null,
      "",
      verifyLink({ league: job.folder ? "" : job.place, id: job.options.id, ...kept }),
    );
    stop.current = startJob(job, (news) => setRun({ job, news }));
    setRun({ job, news: { progress: { stage: "reading", done: 0, total: 0 } } });
  };
  const stopAt = (job: Job) => {
    stop.current();
    setRun({ job, news: { fault: "You stopped the verifier, so there is no answer." } });
  };
  useEffect(() => {
    document.title = "Verify a league";
    if (given.address) task.run(() => start(given));
  }, []);

  if (crash) return <Notice tone="bad">{causeOf(crash)}</Notice>;
  const result = run && "result" in run.news && run.news.result;
  return (
    <>
      <main class="verifier">
        <h1>Verify a league</h1>
        <div aria-live="polite">
          {run && result && <Headline result={result} job={run.job} />}
          {run && "fault" in run.news && (
            <Panel title="Nothing was verified">
              <Notice tone="warn">
                <Text of={run.news.fault} />
              </Notice>
            </Panel>
          )}
        </div>
        {result && <Findings result={result} />}
        {run && "progress" in run.news ? (
          <Working job={run.job} progress={run.news.progress} onStop={() => stopAt(run.job)} />
        ) : (
          <VerifyForm
            given={given}
            onGiven={setGiven}
            task={task}
            onStart={start}
            isAgain={Boolean(result)}
          />
        )}
      </main>
      <footer>
        <p>
          <strong>If the operator hosts this page, it could lie.</strong> The same file, <code>app.html</code>
          , verifies any league. Open a copy that you saved from someone you trust, or the one on another
          league’s site, and give it this league’s link or folder.
        </p>
      </footer>
    </>
  );
}

function Working({ job, progress, onStop }: { job: Job; progress: Progress; onStop: () => void }) {
  const { stage, done, total } = progress;
  return (
    <Panel title={stage === "reading" ? "Checking the log" : "Checking the private seasons"}>
      <p>
        <Text of={job.place} />
      </p>
      <progress {...(total ? { value: done, max: total } : {})} aria-label="Records checked" />
      <p class="hint">
        {total ? `${showCount(done)} of ${showCount(total)} records.` : "Reading the first records."}
        {!crypto.subtle &&
          " This page is on plain HTTP, where the browser lends it no fast check of signatures. It will be slower, and checks just as much."}
        {total > LARGE && " If the browser closes this tab, it ran out of memory. Then use league verify."}
      </p>
      <div class="buttons">
        <Button onClick={onStop}>Stop</Button>
      </div>
    </Panel>
  );
}
