"""What an entrant submits statements to, and reads the state from to make them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from league.outcome import Outcome
from league.protocol.state import State
from league.store.parcel import Parcel

if TYPE_CHECKING:
    from league.store.writer import Writer


class Transport(Protocol):
    @property
    def state(self) -> State: ...

    @property
    def time(self) -> int:
        """Now, by the league's clock."""

    def submit(self, parcel: Parcel) -> int | None:
        """The index of the parcel's last statement, or None if the operator has yet to take it."""


Action = Callable[[Transport], Outcome]


@dataclass(frozen=True)
class LocalTransport:
    writer: "Writer"
    time: int

    @property
    def state(self) -> State:
        return self.writer.state

    def submit(self, parcel: Parcel) -> int:
        return self.writer.append(parcel, self.time)[-1]
