"""The researcher: judges returns that no league has seen, and tests a strategy before entering one."""

from league.roles.researcher.judging import Checked, Scored, check, score
from league.roles.researcher.labels import CrossValidation, cpcv, triple_barrier
from league.roles.researcher.library import constant_bet, effective_sample_size, forecast_scores, max_t, pbo

__all__ = [
    "Checked",
    "CrossValidation",
    "Scored",
    "check",
    "constant_bet",
    "cpcv",
    "effective_sample_size",
    "forecast_scores",
    "max_t",
    "pbo",
    "score",
    "triple_barrier",
]
