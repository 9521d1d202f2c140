/** Making keys, saving them, and coming back with one. */

import { useState } from "preact/hooks";
import * as v from "valibot";
import { rotate } from "../entrant/actions.ts";
import type { About } from "../entrant/connection.ts";
import { entrantOf, keysAfter, whyUnusable } from "../entrant/identity.ts";
import {
  fileName,
  formatKeyFile,
  isLocked,
  type Keys,
  MAX_KEY_FILE_BYTES,
  newKeys,
  parseKeyFile,
  working,
} from "../entrant/keys.ts";
import { Player } from "../entrant/player.ts";
import { equal, toText } from "../ledger/bytes.ts";
import { BadInput } from "../ledger/errors.ts";
import { whyClosed } from "../protocol/rules/entries.ts";
import { checkNewName } from "../protocol/rules/keys.ts";
import type { Season } from "../protocol/state.ts";
import { NAME_RULE, Name, showTime } from "../protocol/values.ts";
import { Closed } from "./enter.tsx";
import {
  Button,
  Choice,
  Fault,
  Field,
  FilePicker,
  Form,
  Linked,
  Panel,
  readFile,
  saveFile,
  useTask,
} from "./parts.tsx";
import type { Session } from "./session.ts";
import { describe } from "./words.ts";

export type KeyStep =
  | { kind: "unlock"; file: string }
  | { kind: "recover"; keys: Keys; passphrase: string }
  /** With a `rotation`, the keys replace others. */
  | { kind: "save"; keys: Keys; passphrase: string; rotation?: { lastGood: number | null } };

interface Props {
  session: Session;
  onStep: (step: KeyStep | null) => void;
}

export function KeySteps({ step, ...props }: Props & { step: KeyStep }) {
  if (step.kind === "unlock") return <Unlock {...props} file={step.file} />;
  return step.kind === "recover" ? <Recover {...props} {...step} /> : <SaveKeys {...props} {...step} />;
}

export function Welcome({ season, ...props }: Props & { season?: Season }) {
  const [name, setName] = useState("");
  const task = useTask();
  const { league } = props.session;
  const closed = season && whyClosed(season, { name: "", made: [] }, "sealed", league.now());
  const start = async () => {
    if (!v.is(Name, name.trim())) throw new BadInput(`That name will not do. ${NAME_RULE}`);
    await league.refresh();
    checkNewName(league.snapshot.state, name.trim());
    props.onStep({ kind: "save", keys: newKeys(name.trim()), passphrase: "" });
  };
  return (
    <>
      <Introduction about={league.about} />
      {closed && <Closed league={league} season={season} why={closed} />}
      <Panel step={closed ? undefined : "Step 1 of 4"} title={closed ? "Get keys for later" : "Pick a name"}>
        <Form task={task} onSubmit={start}>
          <Field
            label="Your name in this league"
            hint="It is public and permanent: nobody can ever remove it from the log. A nickname is fine. No spaces or accents."
            placeholder="such as ada-l"
            value={name}
            onValue={setName}
          />
          <Fault of={task} />
          <Button kind="main" off={task.busy}>
            Make my keys
          </Button>
        </Form>
      </Panel>
      <Panel title="Coming back?">
        <p>
          If you have saved your keys already, open your key file. If it is lost or stolen, open your next
          key, which is the spare. Neither leaves this device.
        </p>
        <OpenKey {...props} />
      </Panel>
    </>
  );
}

function Introduction({ about: { description, prizes } }: { about: About }) {
  const usual =
    "Each round, you choose how to split a pretend portfolio among the season’s assets. No money is traded.";
  return (
    <p class="about">
      <Linked text={[description || usual, prizes].filter(Boolean).join("\n")} />
    </p>
  );
}

async function openKeyFile({ session, onStep }: Props, file: string, passphrase: string): Promise<void> {
  const keys = await parseKeyFile(file, passphrase);
  await session.league.refresh();
  const { player } = session;
  if (player && !equal(player.keys.seals[0], keys.seals[0]) && !whyUnusable(player.state, player.keys)) {
    throw new BadInput(`This is a key of ${keys.name}, and another is signed in here. Sign out first.`);
  }
  if (keys.next_seed && entrantOf(session.league.snapshot.state, keys)) {
    onStep({ kind: "recover", keys, passphrase });
  } else {
    await session.signIn(keys, Boolean(passphrase));
    onStep(null);
  }
}

export function OpenKey(props: { session: Session; onStep: (step: KeyStep) => void }) {
  const task = useTask();
  const open = async (chosen: File) => {
    const file = toText(await readFile(chosen, MAX_KEY_FILE_BYTES));
    if (isLocked(file)) props.onStep({ kind: "unlock", file });
    else await openKeyFile({ ...props, onStep: (step) => step && props.onStep(step) }, file, "");
  };
  return (
    <>
      <FilePicker label="Open a key file" onFiles={([file]) => task.run(() => open(file))} />
      <Fault of={task} />
    </>
  );
}

function Unlock({ file, ...props }: Props & { file: string }) {
  const [passphrase, setPassphrase] = useState("");
  const task = useTask();
  return (
    <Panel title="This key is locked">
      <Form task={task} onSubmit={() => openKeyFile(props, file, passphrase)}>
        <Field
          label="Passphrase"
          hint="A locked key is not kept on this device."
          type="password"
          value={passphrase}
          onValue={setPassphrase}
        />
        <Fault of={task} />
        <div class="buttons">
          <Button kind="main" off={task.busy}>
            {task.busy ? "Unlocking…" : "Unlock"}
          </Button>
          <Button onClick={() => props.onStep(null)}>Back</Button>
        </div>
      </Form>
    </Panel>
  );
}

function Recover({ session, onStep, keys, passphrase }: Props & { keys: Keys; passphrase: string }) {
  const [lastGood, setLastGood] = useState<number | null>(null);
  const task = useTask();
  const [player] = useState(() => new Player(session.league, keys));
  const { log } = session.league.snapshot;
  const { entrant } = player;
  const thefts = player.records.filter((index) => index >= (entrant?.since ?? 0));
  const options = thefts.map((index): [number, string] => {
    const { statement, time } = log.record(index);
    return [index, `Yes, after: ${describe(statement)}, ${showTime(time)} (record ${index})`];
  });
  const replace = () => {
    if (!entrant || entrant.since >= log.size) {
      throw new BadInput(
        "A new key is waiting to be accepted already. Open the key file that you saved for it.",
      );
    }
    onStep({ kind: "save", keys: keysAfter(entrant, keys), passphrase, rotation: { lastGood } });
  };
  const signIn = () => session.signIn(keys, Boolean(passphrase)).then(() => onStep(null));
  return (
    <Panel title={`Recover ${entrant?.name}`}>
      <p>
        This is your next key. It can replace a lost or stolen key with a new one. Your name, entries and
        sealed decisions stay yours, and the old key stops working.
      </p>
      <Form task={task} onSubmit={replace}>
        <Choice<number | null>
          label="Could someone else have used your key?"
          value={lastGood}
          options={[[null, "No"], ...options]}
          onValue={setLastGood}
        />
        <p class="hint">
          If so, pick the last thing that you did yourself. Later decisions and withdrawals become void, in
          rounds that are still open.
        </p>
        <Fault of={task} />
        <div class="buttons">
          <Button kind="main">Replace my key</Button>
          <Button onClick={() => task.run(signIn)}>Only sign in</Button>
          <Button onClick={() => onStep(null)}>Back</Button>
        </div>
      </Form>
    </Panel>
  );
}

/** The next key comes first. It holds the working key too, so stopping between the two loses nothing. */
function SaveKeys({
  session,
  onStep,
  keys,
  passphrase,
  rotation,
}: Props & Extract<KeyStep, { kind: "save" }>) {
  const [saved, setSaved] = useState(0);
  const task = useTask();
  const files: [Keys, string, string][] = [
    [
      keys,
      "Save my next key",
      "Your spare. It alone can replace a lost or stolen key. Keep it somewhere else, such as a password manager.",
    ],
    [
      working(keys),
      "Save my key",
      "Signs you in on another device, or on this one if the browser forgets you.",
    ],
  ];
  const finish = async () => {
    await session.signIn(keys, Boolean(passphrase), rotation && rotate(rotation.lastGood));
    onStep(null);
  };
  return (
    <Panel
      step={rotation ? undefined : "Step 2 of 4"}
      title={rotation ? "Save your two new keys" : "Save your two keys"}
    >
      <p>
        There is no password and no reset: these files are the only proof that you are{" "}
        <strong>{keys.name}</strong>. Send them to nobody, not even the operator.
        {rotation && " They replace both of your old files."}
      </p>
      <ol class="files">
        {files.map(([each, label, use], at) => (
          <li key={label}>
            <div>
              <code>{fileName(each)}</code> {saved > at && <span class="tag good">Downloaded</span>}
              <p class="hint">{use}</p>
            </div>
            <Button
              kind={saved === at ? "main" : undefined}
              off={saved < at || task.busy}
              onClick={() =>
                task.run(async () => {
                  saveFile(fileName(each), await formatKeyFile(each, passphrase));
                  setSaved(Math.max(saved, at + 1));
                })
              }
            >
              {label}
            </Button>
          </li>
        ))}
      </ol>
      <Fault of={task} />
      <div class="buttons">
        <Button
          kind={saved === files.length ? "main" : undefined}
          off={saved < files.length || task.busy}
          onClick={() => task.run(finish)}
        >
          I have both files
        </Button>
        <Button onClick={() => onStep(null)}>Back</Button>
      </div>
    </Panel>
  );
}
