import type { Connection } from "../entrant/connection.ts";
import type { Evidence, Receipt } from "../entrant/evidence.ts";
import { Button, saveFile } from "./parts.tsx";

/** The file has the name that the command line would give it. */
export function saveReceipt(league: string, { index, text }: Receipt): void {
  saveFile(`${league.slice(0, 8)}-${index}.tlog-proof`, text);
}

export function saveReceiptFor({ id, snapshot }: Connection, index: number): void {
  saveReceipt(id, { index, text: snapshot.log.receipt(index) });
}

export function SaveEvidence(props: { league: string; evidence: Evidence; receipts: Receipt[] }) {
  const { league, receipts } = props;
  const { checkpoint } = props.evidence;
  if (!checkpoint) return null;
  return (
    <>
      <p>
        This device has kept what the operator signed. Anyone can hold the league to it, with{" "}
        <code>league verify</code> and its flags <code>--since</code> and <code>--receipt</code>.
      </p>
      <div class="buttons">
        <Button
          onClick={() => saveFile(`${league.slice(0, 8)}-${checkpoint.size}.checkpoint`, checkpoint.note)}
        >
          Save the checkpoint
        </Button>
        {receipts.map((receipt) => (
          <Button key={receipt.text} onClick={() => saveReceipt(league, receipt)}>
            Save receipt {receipt.index}
          </Button>
        ))}
      </div>
    </>
  );
}
