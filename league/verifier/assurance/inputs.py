"""What a verifier brings of her own, checked before the long work starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from league.config.markets import parse_market
from league.config.names import match_asset
from league.config.times import Close, parse_close
from league.errors import BadInput, suggest
from league.protocol.season import Rules
from league.reader.yardstick import TOLERANCE, Yardstick
from scoring.v2.presets import PRESETS

CloseSource = str | Sequence[str] | Mapping[str, str] | None


@dataclass(frozen=True)
class Closes:
    """When each asset's daily price is really fixed."""

    usual: Close | None
    named: Mapping[str, Close]

    def of(self, rules: Rules) -> list[Close | None]:
        named = {match_asset(name, rules.assets, rules.aliases): close for name, close in self.named.items()}
        return [named.get(asset, self.usual) for asset in rules.assets]

    def check_names(self, seasons: Sequence[Rules]) -> None:
        for name in self.named:
            if not any(match_asset(name, rules.assets, rules.aliases) for rules in seasons):
                hint = suggest(name, (asset for rules in seasons for asset in rules.assets))
                raise BadInput(
                    f'--close or --market names "{name}", which is no asset of this league. {hint}'
                )


def read_closes(close: CloseSource, market: CloseSource = None, usual_market: str | None = None) -> Closes:
    found: dict[str, Close] = {}
    kinds = (("--close", close, parse_close, "TIME ZONE"), ("--market", market, parse_market, "MARKET"))
    for flag, given, parse, form in kinds:
        for name, _, value in (map(str.strip, text.rpartition("=")) for text in _texts(given)):
            try:
                parsed = parse(value)
            except BadInput as error:
                raise BadInput(f"{flag}: {error}") from None
            if found.setdefault(name, parsed) != parsed:
                whose = f'for "{name}"' if name else "without an asset"
                raise BadInput(f"{flag} is given twice {whose}. Give an asset's own as ASSET={form}.")
    return Closes(found.pop("", None) or (parse_market(usual_market) if usual_market else None), found)


def _texts(given: CloseSource) -> Iterable[str]:
    if isinstance(given, Mapping):
        return (f"{asset}={close}" for asset, close in given.items())
    return [given] if isinstance(given, str) else given or ()


def read_yardstick(preset: str | None, cash_rate: Any, tolerance: Any) -> Yardstick:
    if preset is not None and preset not in PRESETS:
        raise BadInput(f'--preset "{preset}" is no preset. {suggest(preset, PRESETS)}')
    return Yardstick(
        preset,
        None if cash_rate is None else _share("--cash-rate", cash_rate, -0.5, "0.04 or 4%"),
        TOLERANCE if tolerance is None else _share("--tolerance", tolerance, 0, "0.005 or 0.5%"),
    )


def _share(flag: str, value: Any, least: float, example: str) -> float:
    text = str(value).strip()
    try:
        share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except (ArithmeticError, ValueError):
        share = float("nan")
    if not least <= share < 1:
        raise BadInput(
            f'{flag} is "{text[:40]}". Give a share from {least:.0%} to under 100%, as in {example}.'
        )
    return share
