"""Points a league and a verifier at the loopback services."""

import json

import league
from league.store.access import read_league
from ledger.note import NoteKey


def log_key(folder):
    """The key in force, as a witness's operator registers it."""
    with read_league(folder) as snapshot:
        return NoteKey(snapshot.state.league.origin, snapshot.state.league.keys[-1].key)


def use_services(folder, witnesses=(), authorities=(), *, register=True):
    listed = ", ".join(f'{{ key = "{each.key}", url = "{each.url}" }}' for each in witnesses)
    urls = json.dumps([each.url for each in authorities])
    (folder / "private/settings.toml").write_text(f"[anchor]\nwitnesses = [{listed}]\ntimestamps = {urls}\n")
    for each in witnesses if register else ():
        each.register(log_key(folder))


def trust(path, witnesses=(), authorities=(), *, quorum="all"):
    """Write a policy."""
    names = [f"w{place}" for place in range(len(witnesses))]
    lines = [f"#@ timestamp-roots file {each.root_file}" for each in authorities]
    lines += [f"witness {name} {each.key}" for name, each in zip(names, witnesses, strict=True)]
    lines += [f"group them {quorum} {' '.join(names)}", "quorum them"] if names else ["quorum none"]
    path.write_text("\n".join(lines) + "\n", newline="\n")
    return path


def anchor_at(folder, when, *services):
    """Anchor while these services' clocks show `when`. The log's own clock stands still."""
    for each in services:
        each.time = int(when.timestamp())
    return league.anchor(folder)
