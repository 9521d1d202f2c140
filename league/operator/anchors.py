"""The operator has witnesses cosign the published log, and authorities timestamp it, and records both.

[anchor]
witnesses = [{ key = "NAME+ID+BASE64", url = "https://witness.example" }]
timestamps = ["https://authority.example"]
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from league.config import toml
from league.config.settings import SETTINGS, read_settings
from league.config.times import When
from league.errors import BadInput, Corrupt, Refused, Unavailable
from league.outcome import Outcome
from league.protocol.events import AnchorRecorded
from league.protocol.values import counted
from league.reader.location import Address, Place, open_office
from league.store.writer import Office
from ledger import merkle
from ledger.anchors.cosignature import parse_witness_key
from ledger.anchors.witness import Conflict, Witness, WitnessAhead, add_checkpoint, held_size
from ledger.checkpoint import Checkpoint
from ledger.disk import write_whole
from ledger.records import check_record

ANSWERED = "anchored.json"
"""The size that each endpoint last vouched for. Without this cache, each is asked once more."""


class Endpoints(NamedTuple):
    witnesses: tuple[Witness, ...]
    authorities: tuple[str, ...]


def read_endpoints(folder: Path) -> Endpoints:
    table = read_settings(folder, "anchor")
    table.check_keys({"anchor": ("witnesses", "timestamps")})
    authorities = table.get("timestamps", lambda urls: dict.fromkeys(map(web_address, toml.texts(urls))), [])
    return Endpoints(table.get("witnesses", _witnesses, []), tuple(authorities))


def web_address(value: object) -> str:
    if not Address(url := toml.text(value), None).is_url:
        raise BadInput(f'"{url}" is not a web address. Give one that starts with https://.')
    return url


def _witnesses(listed: object) -> tuple[Witness, ...]:
    if not isinstance(listed, list) or any(set(toml.mapping(each)) != {"key", "url"} for each in listed):
        raise BadInput(
            'expected a list such as [{ key = "NAME+ID+BASE64", url = "https://witness.example" }].'
        )
    found = [Witness(parse_witness_key(toml.text(each["key"])), web_address(each["url"])) for each in listed]
    if len({each.key.public for each in found}) < len(found):
        raise BadInput("one witness's key stands twice, and would count only once. List each once.")
    return tuple(found)


def anchor(folder: Place, *, at: When | None = None) -> Outcome:
    """Anchor the published checkpoint with each endpoint that has yet to vouch for what it holds.

    An endpoint that is down is a warning, unless all are. A witness that has seen another log is `Refused`.
    """
    with open_office(folder) as office:
        endpoints = read_endpoints(office.folder)
        if not any(endpoints):
            where = office.folder / SETTINGS
            return Outcome(f"No witness or authority is set under [anchor] in {where}.", changed=False)
        with office.reading():
            office.now(at)  # A wrong --at is refused before anyone is contacted.
        errand = _Errand(office, office.published(), _read_answered(office.folder))
        errand.ask(endpoints)
        if errand.faults and not errand.evidence and not errand.answered:
            raise Unavailable(f"nothing is anchored: {' '.join(errand.faults)}")
        return errand.record(at)


@dataclass
class _Errand:
    """One round of requests, made with no lock held."""

    office: Office
    checkpoint: Checkpoint
    answered: dict[str, int]
    evidence: list[AnchorRecorded] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def ask(self, endpoints: Endpoints) -> None:
        names = {*(str(each.key) for each in endpoints.witnesses), *endpoints.authorities}
        current = range(self._without_last_anchors(), self.checkpoint.size + 1)
        self.answered = {
            name: size for name, size in self.answered.items() if name in names and size in current
        }
        done = [each for each in endpoints.witnesses if str(each.key) in self.answered]
        for witness in endpoints.witnesses:
            if witness not in done:
                self._cosign(witness)
        # A quorum is counted on one checkpoint, so when a witness comes back the others sign again with it.
        for witness in done if self.evidence else ():
            del self.answered[str(witness.key)]
            self._cosign(witness)
        for url in endpoints.authorities:
            if url not in self.answered:
                self._stamp(url)

    def record(self, at: When | None) -> Outcome:
        office, size, index = self.office, self.checkpoint.size, None
        methods = [event.method for event in self.evidence]
        counts = {method: methods.count(method) for method in ("cosignature", "timestamp")}
        message = "Nothing new is anchored." if self.faults else "It is anchored already. Nothing changed."
        if self.evidence:
            with office.writing():
                now = office.now(at)
                for event in self.evidence:
                    index = office.record(event, now)
            write_whole(office.folder / ANSWERED, json.dumps(self.answered).encode())
            got = " and ".join(counted(count, method) for method, count in counts.items() if count)
            message = f"Anchored the first {counted(size, 'record')} with {got}."
        return Outcome(
            message,
            changed=bool(self.evidence),
            index=index,
            warnings=tuple(self.faults),
            details={"size": size} | {f"{method}s": count for method, count in counts.items()},
        )

    def _without_last_anchors(self) -> int:
        size = self.checkpoint.size
        while (
            check_record(next(self.office.store.records(size - 1, size))).statement.kind
            == AnchorRecorded.kind
        ):
            size -= 1
        return size

    def _cosign(self, witness: Witness) -> None:
        try:
            cosigned = add_checkpoint(witness, self.checkpoint, self.office.store.hashes)
        except WitnessAhead as ahead:
            if ahead.size > self.office.store.head().size:
                raise
            self.faults.append(f"witness {witness.key.name} has had a later checkpoint meanwhile.")
        except (Conflict, Corrupt):
            raise
        except (Refused, Unavailable) as fault:
            self.faults.append(str(fault))
        else:
            line = str(cosigned.line).encode()
            self._keep(
                str(witness.key),
                AnchorRecorded(size=self.checkpoint.size, method="cosignature", evidence=line),
            )

    def _stamp(self, url: str) -> None:
        from ledger.anchors.authority import request_token  # X.509 is slow to load, and often not needed.

        try:
            token = request_token(url, self.checkpoint.note.text.encode())
        except Unavailable as fault:
            self.faults.append(str(fault))
        else:
            self._keep(url, AnchorRecorded(size=self.checkpoint.size, method="timestamp", evidence=token))

    def _keep(self, name: str, event: AnchorRecorded) -> None:
        self.evidence.append(event)
        self.answered[name] = event.size


def _read_answered(folder: Path) -> dict[str, int]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {name: int(size) for name, size in json.loads((folder / ANSWERED).read_bytes()).items()}
    return {}


def check_witnesses(
    folder: Path, checkpoint: Checkpoint, hashes: merkle.Hashes | None = None
) -> tuple[str, ...]:
    """Before a restore: refuse if a witness in `folder`'s settings is ahead of a checkpoint, or forked.

    A witness that is behind can be compared only given `hashes`, and it then moves on to this checkpoint.
    Gives a warning for each witness that does not answer.
    """
    warnings = []
    for witness in read_endpoints(folder).witnesses:
        try:
            held = held_size(witness, checkpoint)
            if held > checkpoint.size:
                raise WitnessAhead(witness, checkpoint, held)
            if hashes and 0 < held < checkpoint.size:
                add_checkpoint(witness, checkpoint, hashes, held)
        except (Conflict, Corrupt):
            raise
        except (Refused, Unavailable) as fault:
            warnings.append(
                f"witness {witness.key.name} could not say whether this copy is the newest: {fault}"
            )
    return tuple(warnings)
