/** Asks where the league is, and for the reader's own evidence. */

import { useState } from "preact/hooks";
import { toText } from "../../ledger/bytes.ts";
import { BadInput, oneLine } from "../../ledger/errors.ts";
import { counted } from "../../protocol/values.ts";
import { MAX_OWN_FILE_BYTES } from "../../verifier/own-files.ts";
import type { OwnFile } from "../../verifier/verification.ts";
import { Button, Fault, Field, FilePicker, Form, readFile, type Task } from "../parts.tsx";
import { type Folder, folderOf, link, paramsOf, publishedIn } from "../places.ts";
import { Text } from "./lists.tsx";
import type { Job } from "./worker.ts";

const MAX_OWN_FILES = 1_000;

export interface Given {
  address: string;
  /** It is verified in place of the address. */
  folder: Folder | null;
  id: string;
  policy: string;
  files: OwnFile[];
}

export function jobOf({ address, folder, id, policy, files }: Given): Job {
  const inLink = paramsOf(folder ? "" : address.trim());
  const ids = new Set([id, inLink.get("id") ?? ""].map((each) => each.trim().toLowerCase()).filter(Boolean));
  if (ids.size > 1) {
    throw new BadInput("The link has another id than the one that you gave. Remove the one that you doubt.");
  }
  const board = Number(link.get("board")) || undefined;
  const options = { id: [...ids][0], policy: policy.trim() ? policy : undefined, files, board };
  if (folder) return { place: folder.path, folder: folder.files, options };
  return { place: folderOf(inLink.get("league") || address.trim()).href, options };
}

interface Props {
  given: Given;
  onGiven(given: Given): void;
  onStart(given: Given): void;
  task: Task;
  isAgain: boolean;
}

export function VerifyForm({ given, onGiven, onStart, task, isAgain }: Props) {
  const [startsOpen] = useState(Boolean(given.policy || given.files.length));
  const change = (part: Partial<Given>) => onGiven({ ...given, ...part });
  const startWith = (chosen: File[]) => {
    const wanted = { ...given, address: "", folder: publishedIn(chosen) };
    onGiven(wanted);
    onStart(wanted);
  };
  const add = async (chosen: File[]) => {
    if (given.files.length + chosen.length > MAX_OWN_FILES) {
      throw new BadInput(`That is more than ${counted(MAX_OWN_FILES, "file")}. Choose fewer.`);
    }
    const files = [...given.files];
    for (const file of chosen) {
      const text = toText(await readFile(file, MAX_OWN_FILE_BYTES));
      files.push({ name: oneLine(file.name), text, modified: Math.floor(file.lastModified / 1000) });
    }
    change({ files });
  };
  return (
    <section class="panel">
      <h2>{isAgain ? "Verify again" : "Which league?"}</h2>
      <p>
        This checks every signature and rule, and recomputes every board, on your own device. Your id, policy
        and files are sent nowhere.
      </p>
      <Form task={task} onSubmit={() => onStart(given)}>
        <Field
          label="The league’s link"
          hint="Any page of its site. Another host must let other sites read it, as GitHub Pages and league serve do."
          placeholder="https://…"
          value={given.address}
          onValue={(address) => change({ address, folder: null })}
        />
        <Field
          label="The league’s id (optional)"
          hint="As you noted it beforehand, or got it from elsewhere. One from the league’s own site proves nothing."
          value={given.id}
          onValue={(id) => change({ id })}
        />
        <details class="more" open={startsOpen}>
          <summary>Witnesses, receipts and viewing keys</summary>
          <Field
            label="Your policy (optional)"
            hint="Paste the policy that names the witnesses whom you trust."
            rows={4}
            value={given.policy}
            onValue={(policy) => change({ policy })}
          />
          <p class="hint">
            The log must agree with any receipt or old checkpoint that you kept. A viewing key opens a private
            season.
          </p>
          <ul class="chosen">
            {given.files.map((file, at) => (
              <li key={at}>
                <Text of={file.name} />
                <Button
                  kind="link"
                  label={`Remove ${file.name}`}
                  onClick={() => change({ files: given.files.filter((each) => each !== file) })}
                >
                  Remove
                </Button>
              </li>
            ))}
          </ul>
          <FilePicker several label="Add files" onFiles={(chosen) => task.run(() => add(chosen))} />
        </details>
        <Fault of={task} />
        {given.folder && (
          <p>
            The chosen folder is <Text of={given.folder.path} />.
          </p>
        )}
        <div class="buttons">
          <Button kind="main" off={task.busy}>
            Verify
          </Button>
          <FilePicker
            folder
            label="Verify a folder"
            onFiles={(chosen) => task.run(() => startWith(chosen))}
          />
        </div>
        <p class="hint">
          {location.protocol === "file:" && "To verify the league beside this file, choose its folder. "}
          Your browser may call that an upload, but the files stay on this device.
        </p>
      </Form>
    </section>
  );
}
