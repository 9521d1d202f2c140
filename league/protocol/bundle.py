"""A strategy as the log holds it: files by relative path, with nothing of the machine that they came from."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from league.protocol.limits import MAX_BUNDLE_FILES
from league.protocol.values import Text
from ledger.codec import Wire

_PART = re.compile(r'[^/\\:*?"<>|]*[^/\\:*?"<>|. ]')


class Bundle(Wire):
    files: Annotated[dict[Text, bytes], Field(min_length=1, max_length=MAX_BUNDLE_FILES)]

    @model_validator(mode="after")
    def _paths_stay_inside(self) -> Self:
        for path in self.files:
            parts = path.split("/")
            if not all(_PART.fullmatch(part) for part in parts):
                raise ValueError(f'"{path}" is not a plain relative path that every system can hold')
            if any("/".join(parts[:depth]) in self.files for depth in range(1, len(parts))):
                raise ValueError(f'"{path}" lies inside another file')
        return self
