"""The researcher: judges returns that no league has seen, and tests a strategy before entering one."""

from league.research.barriers import Trades, triple_barrier
from league.research.judging import Checked, Scored, check, score
from league.research.labels import CrossValidation, cpcv
from league.research.library import constant_bet, effective_sample_size, forecast_scores, max_t, pbo

__all__ = [
    "Checked",
    "CrossValidation",
    "Scored",
    "Trades",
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
