/** The one script of the app. The page runs it, and so does the verifier's worker, which has no document. */

import { render } from "preact";
import { OpenScreen } from "./open.tsx";
import { link } from "./places.ts";
import { ReadScreen, readsOn } from "./read/screen.tsx";
import { VerifyScreen } from "./verify/screen.tsx";
import { awaitJob } from "./verify/worker.ts";

if (typeof document === "undefined") {
  awaitJob();
} else {
  addEventListener("hashchange", () => readsOn() || location.reload());
  const screen = link.has("verify") ? <VerifyScreen /> : link.has("read") ? <ReadScreen /> : <OpenScreen />;
  render(screen, document.getElementById("app") ?? document.body);
}
