"""Were commitments made in time? The answer rests on the log's anchors and the verifier's policy alone."""

from league.verifier.timing.deadlines import Deadlines
from league.verifier.timing.report import TooWeak, check_timing
from league.verifier.timing.trust import choose_policy, write_policy

__all__ = ["Deadlines", "TooWeak", "check_timing", "choose_policy", "write_policy"]
