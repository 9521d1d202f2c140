"""The verifier's policy: whom it trusts about time. This never comes from the log."""

from pathlib import Path

from league.config.paths import File
from league.errors import BadInput, suggest
from league.outcome import Outcome
from league.verifier.timing.evidence import LEVELS
from ledger.anchors.policy import Policy, describe
from ledger.anchors.policy_file import STARTER, parse_policy, read_policy, write_starter

PUBLIC = "public"
"""In place of a file, the policy that `write_policy` writes."""

NOBODY = parse_policy(b"quorum none", Path())


def write_policy(path: File) -> Outcome:
    """Write a policy to start from. It trusts the public roots for timestamps, and no witness.

    Args:
        path: The file to write, for `verify` to take as its `policy`.

    Returns:
        An outcome whose `details["trusts"]` says whom the policy trusts.

    Raises:
        BadInput: The file exists already, and is not this policy.
        Unavailable: The file cannot be written.
    """
    existed = Path(path).exists()
    trusts = describe(write_starter(Path(path)))
    done = f"{path} is that policy already." if existed else f"Wrote {path}."
    lines = [f"{done} Give it to `league verify` with --policy.", *trusts]
    return Outcome("\n".join(lines), changed=not existed, details={"policy": str(path), "trusts": trusts})


def choose_policy(policy: Policy | File | None, require: str | None, *, has_mirror: bool) -> Policy | None:
    if require is not None and require not in LEVELS:
        raise BadInput(f'"{require}" is no level of timing. {suggest(require, LEVELS)}')
    if policy is None and not has_mirror and require not in (None, "operator"):
        raise BadInput(
            f"--require {require} needs a --policy that says whom you trust. `league policy FILE` writes one "
            "to start from, and `--policy public` trusts the public timestamp roots."
        )
    if policy is None or isinstance(policy, Policy):
        return policy
    if str(policy) == PUBLIC and not Path(policy).is_file():
        return parse_policy(STARTER, Path(PUBLIC))
    return read_policy(Path(policy))
