"""What people and vendors call their columns. Where order matters, the surest word comes first."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


OPEN_TIME = _words("opentime timeopen starttime timeperiodstart")
CLOSE_TIME = _words("closetime timeclose endtime timeperiodend")
SNAPSHOT_TIME = _words("snappedat") + CLOSE_TIME
"""These name the instant of a price, and never the day of a bar."""
TIME = _words(
    "datetime timestamp date tradedate tradingdate observationdate pricedate dates datum fecha data day time"
    " gmttime localtime utctime dateutc timeutc period timeperiod month week unix epoch snappedat dt ts t"
    " zeit uhrzeit heure hora дата 日期 日付 날짜"
)
ASSET = _words("symbol ticker asset tic instrument security pair stock coin isin permno symbole ativo")
LOOSE_ASSET = _words("id code name series seriesid variable fund currency 股票代码 证券代码 代码")
"""These also head row numbers and remarks."""
ADJUSTED = _words("adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice")
CLOSE = _words(
    "close closelast closeprice closingprice closing price prices pxlast prc lastprice settle settlement"
    " schlusskurs schluss kurs zuletzt cloture dernier cierre ultimo precio prix preco zamkniecie"
    " 收盘 收盘价 終値 종가"
)
LOOSE_CLOSE = _words("last value obsvalue rate mid nav level px c")
"""These are tickers too."""
FIELDS = {
    "open": _words("open openprice pxopen eroffnung eroffn ouverture apertura otwarcie 开盘 开盘价 o"),
    "high": _words("high highprice pxhigh hoch maximo najwyzszy 最高 最高价 h"),
    "low": _words("low lowprice pxlow tief minimo najnizszy 最低 最低价 l"),
    "volume": _words("volume vol pxvolume volumen wolumen 成交量 v"),
    "spread": _words("spread"),
    "carry": _words("carry"),
}
WEIGHT = _words(
    "weight weights decision targetweight allocation target position exposure gewicht gewichtung poids peso"
    " wt w percent pct ofaccount ofacct percentofaccount ofportfolio percentofportfolio"
    " ofnav percentofnav ofnetassets percentofnetassets"
)
SIDE = _words("side direction action position longshort leg sign")
RANKS = _words("rank1 rank2 rank3 rank4 rank5")
LOG_RETURN = _words("logreturn logreturns logret")
RETURN = _words("netreturn return returns ret simplereturn dailyreturn returnpct pctchange rendite")
RETURN += LOG_RETURN
TRACK = _words("entry strategy agent agentid track model portfolio config configuration") + ASSET
ROW_NUMBER = _words("index idx bar step row n no i id")
SUMMARY = _words("total totals grandtotal sum summe gesamt average mean")

_KNOWN = frozenset(
    OPEN_TIME + CLOSE_TIME + TIME + LOOSE_ASSET + ADJUSTED + CLOSE + WEIGHT + RANKS + RETURN + TRACK
)
_ASIDE = re.compile(r"(?<!\s)\s*+[(\[][^()\[\]]*+[)\]]\s*$")
_CASH = re.compile(
    r"(usd|total|net|free|available|uninvested)?cash(and)?(cash)?"
    r"(usd|balance|position|sweep|investments?|equivalents?|alternatives?|moneymarket)?"
)
_UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?")


@lru_cache(maxsize=4096)
def word(label: str) -> str:
    """A label as these lists write it: `<Adj. Close> (USD)` is `adjclose`."""
    if _UNNAMED.fullmatch(label):
        return ""
    bare = unicodedata.normalize("NFKD", _ASIDE.sub("", label) or label).casefold()
    return unicodedata.normalize("NFC", "".join(filter(str.isalnum, bare)))


def is_known(label: str) -> bool:
    return word(label) in _KNOWN


def is_cash(label: str) -> bool:
    """Such as `Cash`, `USD Cash` or `Cash & Cash Investments`, and not `Bitcoin Cash` or `CASH.TO`."""
    return bool(_CASH.fullmatch(word(label)))


def find(labels: Sequence[str], words: Iterable[str], among: Iterable[int] | None = None) -> list[int]:
    """The columns that have one of `words` for a label, in the order of `words`."""
    rank = {each: place for place, each in enumerate(words)}
    columns = range(len(labels)) if among is None else among
    found = [column for column in columns if word(labels[column]) in rank]
    return sorted(found, key=lambda column: rank[word(labels[column])])


def may_be_ticker(label: str) -> bool:
    return label.isupper() and len(label) <= 4


def says_percent(label: str) -> bool:
    """`pct` does not count: pandas' `pct_change` gives fractions."""
    return "%" in label or "percent" in label.casefold()
